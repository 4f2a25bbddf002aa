import type { RowBuffer, Sink } from '../../engine/ports/sink.ts'
import type { KeyNotes } from '../../state/cache.ts'
import type { Table } from '../catalog.ts'
import type { Column } from '../column.ts'
import { TableBuffer } from './table-buffer.ts'
import { columnOf, keyColumns } from './table-check.ts'

/** One table, and the order in which buffered rows hold its columns. Its steps all insert, or upsert by one key. */
export class TableSink implements Sink {
  readonly table: Table
  /** Empty for inserts, and until the first upsert. */
  key: Column[] = []
  /** Whether keys that the server holds equal are sure to have equal bytes. Only then are rows merged. */
  isKeyExact = false
  /** The other columns, in the order in which rows first named them. It only grows. */
  readonly columns: Column[] = []
  /** The columns that a new row must name, beside its key. */
  required: Column[]
  readonly #places = new Map<string, number>()

  constructor(table: Table) {
    this.table = table
    this.required = [...table.columns.values()].filter((column) => column.required)
  }

  buffer(notes?: KeyNotes): RowBuffer {
    return new TableBuffer(this, notes)
  }

  /** Throws unless these columns are a key of the table, and the one that earlier rows had. */
  useKey(names: string[]): void {
    const { key } = this
    if (key.length > 0 && key.length === names.length && key.every(({ name }) => names.includes(name))) return
    this.key = keyColumns(this.table, names, key.length > 0 ? key : undefined)
    this.required = this.required.filter((column) => !this.key.includes(column))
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
