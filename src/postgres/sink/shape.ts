import type { Table } from '../catalog.ts'
import type { Cell, Column } from '../column.ts'
import type { Statement } from '../pipeline.ts'
import { quoteName } from '../quote.ts'

export type Action = 'insert' | 'upsert' | 'delete'

/** What rows must have in common to share a statement: an action, and columns in one order. */
export class Shape {
  readonly action: Action
  /** The key columns come first. */
  readonly columns: Column[]
  readonly keyCount: number
  /** Whether keys that the server holds equal are sure to give equal cells. */
  readonly isKeyExact: boolean
  readonly #text: string

  constructor(table: Table, action: Action, columns: Column[], keyCount: number) {
    this.action = action
    this.columns = columns
    this.keyCount = keyCount
    this.isKeyExact = keyCount > 0 && columns.slice(0, keyCount).every((column) => column.comparesExactly)
    this.#text = this.#sql(table.name)
  }

  /** Each column is one array, so any number of rows takes the same parameters. Their keys must differ. */
  statement(rows: Cell[][]): Statement {
    return { text: this.#text, parameters: this.columns.map((column, index) => column.encode(rows, index)) }
  }

  #sql(table: string): string {
    const { columns, keyCount } = this
    const names = columns.map((column) => quoteName(column.name))
    const values = columns.map((column, index) => column.cast(`given.c${index}`))
    // In a select list the arrays are walked in step. In FROM they would be stored first, and might spill.
    const arrays = columns.map((column, index) => `unnest($${index + 1}::${column.arrayType}) as c${index}`)
    const given = `(select ${arrays.join(', ')}) as given`
    if (this.action === 'delete') {
      // A domain over an enum has no `=` with its base type, so both sides are cast.
      const matches = columns.map(
        (column, index) => `${column.cast(`stored.${names[index]}`)} = ${values[index]}`,
      )
      return `delete from ${table} as stored using ${given} where ${matches.join(' and ')}`
    }
    const insert = `insert into ${table} as stored (${names.join(', ')}) select ${values.join(', ')} from ${given}`
    if (this.action === 'insert') return insert
    const updates = names.slice(keyCount).map((name) => `${name} = excluded.${name}`)
    const onConflict = updates.length === 0 ? 'nothing' : `update set ${updates.join(', ')}`
    return `${insert} on conflict (${names.slice(0, keyCount).join(', ')}) do ${onConflict}`
  }
}
