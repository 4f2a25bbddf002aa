/** One change to one row. */
export interface Change<Row> {
  /** The row after the change. For a delete it is the row before, of which only the key is certain. */
  row: Row
  deleted: boolean
  /** Rises with each change to a row, and so serves as its version. `null` if the event does not give one. */
  position: bigint | null
  op: 'create' | 'update' | 'delete' | 'read'
  /** The row before an update, if the table's replica identity sends it. */
  before: Partial<Row> | null
  /** The columns that are absent from `row`, because they are large and this update left them as they were. */
  unavailable: string[]
  /** Debezium's `source` block as it came: `table`, `txId`, `ts_ms` and so on. */
  source: Record<string, unknown>
}
