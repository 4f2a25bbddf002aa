/// <reference types="node" preserve="true" />

export type { Adder } from './dsl/aggregates.ts'
export type { CogroupedStream } from './dsl/cogrouped-stream.ts'
export type { Duration } from './dsl/duration.ts'
export type { FilesOptions } from './dsl/feeds/files.ts'
export type { Page, PollOptions } from './dsl/feeds/poll.ts'
export type { Callback, Lossy, Meta, Topology } from './dsl/graph.ts'
export type { GroupedStream } from './dsl/grouped-stream.ts'
export type { GroupedTable } from './dsl/grouped-table.ts'
export type { ForeignKeyOptions } from './dsl/joins/foreign-key.ts'
export type { GlobalJoinOptions, GlobalTable, GlobalTableOptions } from './dsl/joins/global-table.ts'
export type { PartitionOptions } from './dsl/joins/join.ts'
export type { StreamJoinOptions } from './dsl/joins/stream-stream.ts'
export type { TableJoinOptions } from './dsl/joins/stream-table.ts'
export type { AsyncCallback, AsyncOptions, CallFailure, CallMeta, Verdict } from './dsl/map-async.ts'
export type { Match, Matches, MatchOptions } from './dsl/match.ts'
export type { OutputHeaders, RepartitionOptions, ToOptions } from './dsl/outputs.ts'
export {
  type KeyContext,
  keyedOutput,
  output,
  type Processor,
  type PunctuationContext,
} from './dsl/process/processor.ts'
export {
  type KeyValueStore,
  keyValueStore,
  type SessionStore,
  sessionStore,
  type VersionedStore,
  versionedStore,
  type WindowStore,
  windowStore,
} from './dsl/process/stores.ts'
export type {
  Columns,
  InsertOptions,
  OnceOptions,
  SinkOptions,
  SinkRecord,
  SinkSql,
  UpsertOptions,
} from './dsl/sinks.ts'
export type { SourceOptions } from './dsl/sources.ts'
export type { StoreOptions } from './dsl/stored.ts'
export type { Stream } from './dsl/stream.ts'
export type { Table } from './dsl/table.ts'
export type { DedupeOptions, RowOptions } from './dsl/tables.ts'
export { type StreamOptions, type TableOptions, type TopologyBuilder, topology } from './dsl/topology.ts'
export {
  calendar,
  hopping,
  session,
  sliding,
  tumbling,
  type Windowed,
  type Windows,
} from './dsl/window-kinds.ts'
export type { Merger, WindowedCogroup, WindowedStream } from './dsl/windowed-stream.ts'
export type { Flagged, WindowedTable } from './dsl/windowed-table.ts'
export type { Header } from './engine/ports/log.ts'
export { MillraceError } from './error.ts'
export { bytes } from './formats/bytes.ts'
export {
  asBigInt,
  asDecimal,
  asInstant,
  asJson,
  type Conversion,
  type InstantOptions,
} from './formats/conversions.ts'
export type { Change } from './formats/debezium/change.ts'
export {
  type DebeziumKeyOptions,
  type DebeziumOptions,
  debezium,
  debeziumKey,
} from './formats/debezium/debezium.ts'
export { Decimal } from './formats/decimal.ts'
export type { Integer } from './formats/exact-integer.ts'
export type { Format } from './formats/format.ts'
export { Instant } from './formats/instant.ts'
export { int32, int64 } from './formats/integers.ts'
export { json } from './formats/json.ts'
export { nullable } from './formats/nullable.ts'
export { text } from './formats/text.ts'
