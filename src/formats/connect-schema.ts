/** What Kafka Connect says of a value, in the layout of its JSON converter. */
export interface ConnectSchema {
  type?: string
  /** The logical type, such as `io.debezium.time.MicroTimestamp`. */
  name?: string
  /** The name of the field that this describes. */
  field?: string
  parameters?: { scale?: string }
  fields?: ConnectSchema[]
  items?: ConnectSchema
}
