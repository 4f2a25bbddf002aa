import type { Columns, SinkStep } from '../../dsl/sinks.ts'
import type { KeyNotes } from '../../state/cache.ts'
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
  /** Set while it is replayed: the id of its first dead letter. */
  replayOf?: number | undefined
  /** Set while a row that waits for its parent is tried again. */
  waitsUntil?: number | null
  /** Whether its key must be held if its row is rejected. */
  mayHold?: boolean
}

/** Where a record was read. */
export type RecordPlace = Omit<SourceRecord, 'key' | 'value' | 'headers'>

/** The rows of one sealed batch for one table. Beyond their count they are the ledger's own. */
export interface Rows {
  readonly count: number
  /** Says that they are committed, so their memory may be freed. */
  release(): void
}

/** What decides whether a row takes effect, beside its columns. */
export interface Guards {
  /** Its id in the dedup log of the step's `once`. */
  id: string | undefined
  /** The version of a delete. A tombstone has none, and a write has it among its columns. */
  version: unknown
}

/** The rows of one task's open batch for one table. They share nothing with the user's objects. */
export interface RowBuffer {
  /** About how much memory the rows take. */
  readonly bytes: number
  /**
   * Checks a row and adds it to the running unit. `null` columns delete. Throws `Trouble` where the table is
   * at fault, and any other error where the row is. `key` is the key column's value if the step's key is a
   * string, and otherwise the key columns. For a custom sink, `columns` is a `SinkRecord`. A traced row has a `rerun`,
   * which goes into its dead letter if it is rejected. `recordKey` is given if the row's key follows from that alone.
   */
  stage(
    step: SinkStep,
    key: unknown,
    columns: Columns | null,
    guards?: Guards,
    rerun?: Buffer,
    recordKey?: unknown,
  ): void
  /**
   * Keeps the running unit's rows, merging those of one key. Rows with an origin are not merged, so that any
   * can be blamed and any fallen back on. Within a batch, all units have an origin or none has.
   * Every buffer of a task hears of every unit, so that their rows can be put in order.
   */
  keep(origin: SourceRecord | undefined): void
  undo(): void
  /** Does what it can of the work of `drain` ahead of it. Returns false if that has been done. */
  presort(): boolean
  drain(): Rows
}

/** One table, as its catalog was when this was made. Steps that write the same table share a sink. */
export interface Sink {
  /** `notes` are this buffer's alone, and are forgotten whenever it is drained. */
  buffer(notes?: KeyNotes): RowBuffer
}
