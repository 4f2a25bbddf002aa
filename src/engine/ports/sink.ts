import type { Columns, SinkStep } from '../../dsl/graph.ts'
import type { Header } from './log.ts'

/** An input record as it was read, with its position. */
export interface SourceRecord {
  topic: string
  topicId: string
  partition: number
  offset: number
  timestamp: number
  key: Buffer | null
  value: Buffer | null
  headers: readonly Header[]
}

/** A checked row, which shares nothing with the user's objects. Beyond these fields it is the sink's own. */
export interface Row {
  /** Rows with equal ids write the same row of the table. Those without one are never merged. */
  readonly id: unknown
  /** The record that caused it. It is set only while a task traces its rows. */
  origin: SourceRecord | undefined
}

/** One table, as its catalog was when this was made. Steps that write the same table share a sink. */
export interface Sink {
  /**
   * Checks a row. `null` columns delete. Throws `Trouble` where the table is at fault, and any other
   * error where the row is.
   */
  row(step: SinkStep, key: unknown, columns: Columns | null): Row
  /** One row with the effect of writing these two of one id in turn, if there is such a row. */
  merge(earlier: Row, later: Row): Row | undefined
  /** About how much heap the row takes. */
  sizeOf(row: Row): number
}
