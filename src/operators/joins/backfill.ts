import type { BackfillStep } from '../../dsl/joins/global-table.ts'
import { keyOf } from '../../state/key-of.ts'
import type { Store } from '../../state/store.ts'
import type { Agenda } from '../agenda.ts'
import type { Context, Forward } from '../context.ts'
import type { Trace } from '../trace.ts'

/** Holds where the next row is looked for, or `true` once all have been sent. */
const CURSOR = 'cursor'

type Row = [key: unknown, value: unknown]

/** Sends each row of a table once. It is due at once, so it is done before the task takes an update. */
class Backfill implements Agenda<Row | null> {
  readonly name: string
  readonly clock = 'wall'
  notBefore = 0
  readonly #progress: Store
  readonly #table: Store
  readonly #forward: Forward

  constructor({ name, table }: BackfillStep, context: Context, forward: Forward) {
    this.name = name
    this.#progress = context.store(name)
    this.#table = context.store(table)
    this.#forward = forward
  }

  refresh(): void {
    if (this.#progress.get(CURSOR) === true) this.notBefore = Infinity
  }

  take(): Row | null {
    const id = this.#table.firstKey((this.#progress.get(CURSOR) as string | null) ?? '', undefined)
    this.#progress.put(CURSOR, id === undefined ? true : `${id}\0`)
    return id === undefined ? null : [keyOf(id), this.#table.get(id) ?? null]
  }

  fire(row: Row | null, trace: Trace): void {
    if (row !== null) this.#forward(row[1], row[0], trace)
  }
}

export function backfill(node: BackfillStep, context: Context, forward: Forward): Forward {
  context.schedule(new Backfill(node, context, forward))
  return forward
}
