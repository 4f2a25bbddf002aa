import type { CopyField } from './columns/copy-field.ts'
import type { Wire } from './columns/wire.ts'

/** A checked value, in a form that no later change to the user's object can reach. `null` is NULL. */
export type Cell = string | number | bigint | boolean | null

/** A column of a user's table, as the catalog describes it. */
export interface Column {
  readonly name: string
  /** As `format_type` prints it, for messages. */
  readonly type: string
  /** NOT NULL, with no default and no identity: a new row must name it. */
  readonly required: boolean
  /** Declared NOT NULL, itself or by its domain. */
  readonly notNull: boolean
  /** Whether leaving it out of a new row can give anything but NULL. */
  readonly hasDefault: boolean
  /**
   * Turns a value other than `undefined` into a cell. Throws, naming the table, the column and the cause,
   * where Postgres would refuse the value or store another. Values that the column's type holds equal
   * give cells that are `===`, so cells can key a merge.
   */
  check(value: unknown): Cell
  /** False where values that the server holds equal can still give different cells, as in `citext`. */
  readonly comparesExactly: boolean
  /** How its cells travel, as the elements of an array. */
  readonly wire: Wire
  /** The SQL that turns an element of that array into a value for the column, with no silent cut. */
  cast(element: string): string
  /** The same, with the column's collation, so that the result compares as the column does. */
  comparable(element: string): string
  /** Missing where only the server can make the type's binary form. */
  readonly copyField: CopyField | undefined
}
