import type { Columns, SinkStep } from '../../dsl/sinks.ts'
import type { Guards, RowBuffer, Rows } from '../../engine/ports/sink.ts'
import { keyText } from '../../state/key.ts'
import { copyOf } from '../copy.ts'
import type { OnceId } from './dedup-log.ts'

/** What a row counts for in a batch's memory. */
const ROW_BYTES = 100

/** A row's values by column name. */
export type Row = Record<string, unknown>

/** One row on its way to a table in memory. */
export interface Write {
  /** The text of an upsert's key columns. */
  key: string | undefined
  /** `null` deletes. */
  row: Row | null
  versionColumn: string | undefined
  /** That of a delete. */
  version: unknown
  once: OnceId | undefined
}

export interface MemoryRows extends Rows {
  writes: Write[]
}

/** Keeps every row as it comes, and checks none. */
export class WriteBuffer implements RowBuffer {
  readonly #writes: Write[] = []
  #kept = 0

  get bytes(): number {
    return ROW_BYTES * this.#kept
  }

  stage(step: SinkStep, key: unknown, columns: Columns | null, guards?: Guards): void {
    const { once } = step
    const isUpsert = step.kind === 'upsert'
    const keyColumns = isUpsert ? ((typeof step.key === 'string' ? { [step.key]: key } : key) as Row) : {}
    const given = Object.entries(columns ?? {}).filter(([, cell]) => cell !== undefined)
    this.#writes.push({
      key: isUpsert ? keyText(Object.values(keyColumns)) : undefined,
      row: columns && copyOf({ ...keyColumns, ...Object.fromEntries(given) }),
      versionColumn: isUpsert ? step.version : undefined,
      version: copyOf(guards?.version),
      once: once && guards?.id !== undefined ? { ...once, id: guards.id } : undefined,
    })
  }

  keep(): void {
    this.#kept = this.#writes.length
  }

  undo(): void {
    this.#writes.length = this.#kept
  }

  presort(): boolean {
    return false
  }

  drain(): MemoryRows {
    const writes = this.#writes.splice(0)
    this.#kept = 0
    return { count: writes.length, writes, release() {} }
  }
}
