import type { TableStep } from '../../dsl/sinks.ts'
import type { RowBuffer } from '../../engine/ports/sink.ts'
import { Trouble } from '../../error.ts'
import type { KeyNotes } from '../../state/cache.ts'
import type { Table } from '../catalog.ts'
import type { Column } from '../column.ts'
import { OmittedColumns } from './omitted-columns.ts'
import type { Attempt, Commit, PostgresSink } from './postgres-sink.ts'
import { RejectedKeys } from './rejected-keys.ts'
import type { Row } from './row.ts'
import { RowEncoder } from './row-encoder.ts'
import { SinkBuffer } from './sink-buffer.ts'
import { columnOf, keyColumns } from './table-check.ts'
import { attemptRows, writeAtOnce } from './table-writes.ts'

/** One table, and the order in which buffered rows hold its columns. Its steps all insert, or upsert by one key. */
export class TableSink implements PostgresSink {
  readonly table: Table
  readonly name: string
  readonly doing: string
  readonly isInsert: boolean
  /** It is the first of `columns`. */
  readonly version: Column | undefined
  /** Only upserts have these. */
  readonly rejectedKeys: RejectedKeys | undefined
  /** Only upserts with a version have these. */
  readonly omitted: OmittedColumns | undefined
  /** Those of every stage that has opened it. */
  steps: ReadonlySet<TableStep> = new Set()
  /** Empty for inserts, and until the first upsert. */
  key: Column[] = []
  /** Whether keys that the server holds equal are sure to have equal bytes. Only then are rows merged. */
  isKeyExact = false
  /** The other columns, in the order in which rows first named them. It only grows. */
  readonly columns: Column[] = []
  /** The columns that an insert must name. */
  readonly required: Column[]
  readonly #places = new Map<string, number>()

  constructor(table: Table, step: TableStep) {
    this.table = table
    this.name = `${step.kind} ${table.name}`
    this.doing = `write ${table.name}`
    this.isInsert = step.kind === 'insert'
    if (step.kind === 'upsert' && step.version !== undefined)
      this.version = this.columns[this.placeOf(step.version)]
    if (!this.isInsert) this.rejectedKeys = new RejectedKeys(table.name, this.version !== undefined)
    this.omitted = this.version && new OmittedColumns(table)
    this.required = [...table.columns.values()].filter((column) => column.required)
  }

  get parentWaitMs(): number {
    return Math.max(0, ...this.steps.values().map(({ parentWaitMs = 0 }) => parentWaitMs))
  }

  get writesAtOnce(): boolean {
    return this.isInsert || this.isKeyExact
  }

  buffer(notes?: KeyNotes): RowBuffer {
    // Only the server can tell which ids are new and how versions compare, so such rows merge in the commit.
    const hasOnce = this.steps.values().some(({ once }) => once !== undefined)
    const keeping = hasOnce ? 'list' : this.version === undefined ? 'merge' : 'sort'
    const notesIfUsed = keeping === 'merge' ? notes : undefined
    return new SinkBuffer(new RowEncoder(this), () => (this.isKeyExact ? keeping : 'list'), notesIfUsed)
  }

  writeAtOnce(commit: Commit, rows: Row[]): Promise<void> {
    return writeAtOnce(commit, this, rows)
  }

  attempt(commit: Commit, rows: Row[]): Promise<Attempt> {
    return attemptRows(commit, this, rows)
  }

  /** Throws unless these columns are a key of the table, and the one that earlier rows had. */
  useKey(names: readonly string[]): void {
    const { key } = this
    if (key.length > 0 && key.length === names.length && key.every(({ name }) => names.includes(name))) return
    if (this.version !== undefined && names.includes(this.version.name)) {
      throw new Trouble(
        'SINKS_CONFLICT',
        `the version of ${this.table.name} is a part of its key. Leave it out of the key`,
      )
    }
    this.key = keyColumns(this.table, names, key.length > 0 ? key : undefined)
    this.isKeyExact = this.key.every((column) => column.comparesExactly)
  }

  /** The column's index in `columns`. A key column gives the complement of its index in `key`. */
  placeOf(name: string): number {
    let place = this.#places.get(name)
    if (place === undefined) {
      const column = columnOf(this.table, name)
      place = this.key.includes(column) ? ~this.key.indexOf(column) : this.columns.push(column) - 1
      this.#places.set(name, place)
    }
    return place
  }
}
