import type { Columns, SinkStep } from '../../../src/dsl/graph.ts'
import type { Row, Sink } from '../../../src/engine/ports/sink.ts'
import { MillraceError, Trouble } from '../../../src/error.ts'
import type { Write } from '../workload/model.ts'

export interface FakeRow extends Row {
  write: Write
  /** It passes the catalog's checks and then fails a constraint. */
  rejected: boolean
}

/** A table as one version of the catalog had it. The columns `refused` and `rejected` make a row bad. */
export class FakeSink implements Sink {
  readonly table: string
  readonly catalog: number
  readonly #lacksColumn: boolean

  constructor(table: string, catalog: number, lacksColumn: boolean) {
    this.table = table
    this.catalog = catalog
    this.#lacksColumn = lacksColumn
  }

  row(step: SinkStep, key: unknown, columns: Columns | null): FakeRow {
    if (this.#lacksColumn) throw new Trouble('COLUMN_MISSING', `${this.table} lacks a column`)
    const { refused, rejected = false, ...cells } = (columns ?? {}) as Record<string, boolean>
    if (refused) throw new MillraceError('VALUE_REFUSED', `${this.table} cannot hold a value`)
    const id = step.kind === 'upsert' ? (key as string) : undefined
    const write = { table: this.table, key: id ?? null, columns: columns && JSON.stringify(cells) }
    return { id, origin: undefined, write, rejected }
  }

  merge(earlier: FakeRow, later: FakeRow): FakeRow | undefined {
    return earlier.write.columns === null && later.write.columns !== null ? undefined : later
  }

  sizeOf({ write }: FakeRow): number {
    return 64 + (write.columns?.length ?? 0)
  }
}
