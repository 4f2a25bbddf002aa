import type { Cell } from '../column.ts'
import type { Wire } from './wire.ts'

/** A cell that is not NULL. */
export type Filled = NonNullable<Cell>

/** What one Postgres type accepts, and how its cells travel. */
export interface ColumnType {
  /** Turns a value other than `null` into a cell, or throws a `Refusal`. */
  check(value: unknown): Filled
  readonly comparesExactly: boolean
  readonly wire: Wire
  /** A type to cast through, where the type's own input function would read the cell differently. */
  readonly via?: string | undefined
  /** The cell as the type's input function reads it, where `String` does not give that. */
  literal?(cell: Filled): string
}
