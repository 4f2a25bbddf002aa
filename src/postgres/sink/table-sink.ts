import type { Columns, SinkStep, UpsertStep } from '../../dsl/graph.ts'
import type { Sink } from '../../engine/ports/sink.ts'
import { MillraceError } from '../../error.ts'
import type { Table } from '../catalog.ts'
import type { Cell, Column } from '../column.ts'
import { ColumnPath } from './column-path.ts'
import { keyColumns } from './table-check.ts'
import { heapBytes, TableRow } from './table-row.ts'

/** Rows with many optional columns can take ever new paths, so the tree starts afresh at this size. */
const MAX_PATHS = 10_000

type Fields = Record<string, unknown>

/** Turns a topology's rows into checked rows of one table. All of its steps insert, or upsert by one key. */
export class TableSink implements Sink {
  readonly table: Table
  /** Unknown until the first row, where the key is a function. */
  #root: ColumnPath | undefined
  /** Reused, since an array that grows is allocated with room for many more cells. */
  readonly #cells: Cell[] = []

  constructor(table: Table) {
    this.table = table
  }

  row(step: SinkStep, key: unknown, columns: Columns | null): TableRow {
    const cells = this.#cells
    let path = step.kind === 'insert' ? this.#insertRoot() : this.#readKey(step, key)
    const keyCount = path.columns.length
    const id = keyCount === 0 ? null : keyCount === 1 ? cells[0]! : compositeKey(cells, keyCount)
    if (columns === null) return new TableRow(path.deleteShape(), cells.slice(0, keyCount), id)
    let count = keyCount
    for (const name in columns) {
      const value = (columns as Fields)[name]
      if (value === undefined) continue
      path = path.to(name)
      const cell = path.column.check(value)
      if (path.repeats < 0) cells[count++] = cell
      else if (cell !== cells[path.repeats]) throw this.#badKey(path.column, "differs from the record's key")
    }
    return new TableRow(path.writeShape(), cells.slice(0, count), id)
  }

  merge(earlier: TableRow, later: TableRow): TableRow | undefined {
    if (earlier.shape === later.shape) {
      // In place, so that the later row dies young and the collector never has to move it.
      for (let i = later.shape.keyCount; i < later.cells.length; i++) earlier.cells[i] = later.cells[i]!
      return earlier
    }
    if (later.shape.action === 'delete') return later
    // After a delete, the columns that a row leaves out take their defaults, so the delete must happen.
    return earlier.shape.action === 'delete' ? undefined : this.#overlay(earlier, later)
  }

  sizeOf(row: TableRow): number {
    return heapBytes(row)
  }

  #overlay(earlier: TableRow, later: TableRow): TableRow {
    const cells = later.cells.slice(0, later.shape.keyCount)
    let path = this.#root!
    for (const column of this.table.columns.values()) {
      const row = later.shape.columns.includes(column) ? later : earlier
      const index = row.shape.columns.indexOf(column)
      if (index < row.shape.keyCount) continue
      path = path.to(column.name)
      cells.push(row.cells[index]!)
    }
    return new TableRow(path.writeShape(), cells, later.key)
  }

  /** Puts the key's cells first in `#cells`. */
  #readKey(step: UpsertStep, key: unknown): ColumnPath {
    const single = typeof step.key === 'string'
    const root = this.#rootOf(single ? [step.key as string] : Object.keys(key as Fields))
    for (let i = 0; i < root.columns.length; i++) {
      const column = root.columns[i]!
      const value = single ? key : (key as Fields)[column.name]
      if (value === null || value === undefined) throw this.#badKey(column, 'has no value')
      this.#cells[i] = column.check(value)
    }
    return root
  }

  #insertRoot(): ColumnPath {
    if (this.#root === undefined || this.#root.treeSize >= MAX_PATHS)
      this.#root = ColumnPath.root(this.table, [])
    return this.#root
  }

  #rootOf(key: string[]): ColumnPath {
    const root = this.#root
    if (root !== undefined && root.treeSize < MAX_PATHS && isSameKey(root.columns, key)) return root
    this.#root = ColumnPath.root(this.table, keyColumns(this.table, key, root?.columns))
    return this.#root
  }

  #badKey(column: Column, fault: string): MillraceError {
    const message = `key column ${JSON.stringify(column.name)} of ${this.table.name} ${fault}`
    return new MillraceError('VALUE_REFUSED', message)
  }
}

function isSameKey(columns: Column[], names: string[]): boolean {
  if (columns.length !== names.length) return false
  for (const column of columns) if (!names.includes(column.name)) return false
  return true
}

function compositeKey(cells: Cell[], count: number): string {
  let key = ''
  for (let i = 0; i < count; i++) {
    const text = String(cells[i])
    key += `${text.length}:${text}`
  }
  return key
}
