import { MillraceError, Trouble } from '../../error.ts'
import type { Table } from '../catalog.ts'
import type { Column } from '../column.ts'
import { type Action, Shape } from './shape.ts'

/**
 * The columns that a row has named so far, as a node in a tree. Rows of one shape walk the same path, so
 * finding a row's columns and statement takes one comparison for each property.
 */
export class ColumnPath {
  readonly columns: Column[]
  /** The column that was named last. */
  readonly column: Column
  /** Where that column already stands, if the row repeats a key column. Otherwise -1. */
  readonly repeats: number
  readonly #tree: Tree
  readonly #children = new Map<string, ColumnPath>()
  #lastChild: ColumnPath | undefined
  #write: Shape | undefined
  #delete: Shape | undefined

  private constructor(tree: Tree, before: Column[], column: Column | undefined) {
    this.#tree = tree
    this.column = column!
    this.repeats = before.indexOf(column!)
    this.columns = column === undefined || this.repeats >= 0 ? before : [...before, column]
    tree.size++
  }

  /** The path of a row that has only its key, if any. */
  static root(table: Table, key: Column[]): ColumnPath {
    return new ColumnPath({ table, keyCount: key.length, size: 0 }, key, undefined)
  }

  /** The nodes in its tree. */
  get treeSize(): number {
    return this.#tree.size
  }

  to(name: string): ColumnPath {
    if (this.#lastChild?.column.name === name) return this.#lastChild
    let child = this.#children.get(name)
    if (child === undefined) {
      child = new ColumnPath(this.#tree, this.columns, columnOf(this.#tree.table, name))
      this.#children.set(name, child)
    }
    this.#lastChild = child
    return child
  }

  writeShape(): Shape {
    this.#write ??= this.#shape(this.#tree.keyCount === 0 ? 'insert' : 'upsert')
    return this.#write
  }

  deleteShape(): Shape {
    this.#delete ??= this.#shape('delete')
    return this.#delete
  }

  #shape(action: Action): Shape {
    const { table, keyCount } = this.#tree
    const absent = table.columns.values().find((column) => column.required && !this.columns.includes(column))
    if (action !== 'delete' && absent !== undefined) {
      const message = `the row has no value for column ${JSON.stringify(absent.name)} of ${table.name}, which is NOT NULL`
      throw new MillraceError('VALUE_REFUSED', message)
    }
    if (this.columns.length === 0)
      throw new MillraceError('ROW_INVALID', `the row for ${table.name} is empty`)
    return new Shape(table, action, this.columns, keyCount)
  }
}

interface Tree {
  table: Table
  keyCount: number
  size: number
}

/** A missing column is trouble with the table: the task waits, and goes on once it has been added. */
export function columnOf(table: Table, name: string): Column {
  const column = table.columns.get(name)
  if (column !== undefined) return column
  const has = [...table.columns.keys()].join(', ')
  const message = `table ${table.name} has no column ${JSON.stringify(name.slice(0, 64))}; it has ${has}. Add the column, or mend the row`
  throw new Trouble('COLUMN_MISSING', message)
}
