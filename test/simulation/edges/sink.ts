import type { Columns, SinkStep } from '../../../src/dsl/sinks.ts'
import type { RowBuffer, Rows, Sink, SourceRecord } from '../../../src/engine/ports/sink.ts'
import { MillraceError, Trouble } from '../../../src/error.ts'
import type { Write } from '../workload/model.ts'

export interface FakeRow {
  origin?: SourceRecord
  write: Write
  /** It passes the catalog's checks and then fails a constraint. */
  rejected: boolean
}

export interface FakeRows extends Rows {
  list: FakeRow[]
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

  buffer(): RowBuffer {
    return new FakeBuffer(this)
  }

  row(step: SinkStep, key: unknown, columns: Columns | null): FakeRow {
    if (this.#lacksColumn) throw new Trouble('COLUMN_MISSING', `${this.table} lacks a column`)
    const { refused, rejected = false, ...cells } = (columns ?? {}) as Record<string, boolean>
    if (refused) throw new MillraceError('VALUE_REFUSED', `${this.table} cannot hold a value`)
    const id = step.kind === 'upsert' ? (key as string) : undefined
    const write = { table: this.table, key: id ?? null, columns: columns && JSON.stringify(cells) }
    return { write, rejected }
  }
}

export class FakeBuffer implements RowBuffer {
  bytes = 0
  readonly #sink: FakeSink
  #staged: FakeRow[] = []
  #list: FakeRow[] = []
  readonly #latest = new Map<string | null, number>()

  constructor(sink: FakeSink) {
    this.#sink = sink
  }

  stage(step: SinkStep, key: unknown, columns: Columns | null): void {
    this.#staged.push(this.#sink.row(step, key, columns))
  }

  keep(origin: SourceRecord | undefined): void {
    for (const row of this.#staged.splice(0)) {
      const { key, columns } = row.write
      const earlier = origin === undefined && key !== null ? this.#latest.get(key) : undefined
      if (earlier !== undefined) {
        this.#list[earlier] = row
        continue
      }
      this.#latest.set(key, this.#list.push({ ...row, origin }) - 1)
      this.bytes += 64 + (columns?.length ?? 0)
    }
  }

  undo(): void {
    this.#staged = []
  }

  presort(): boolean {
    return false
  }

  drain(): FakeRows {
    const list = this.#list.splice(0)
    this.#latest.clear()
    this.bytes = 0
    return { count: list.length, list, release() {} }
  }
}
