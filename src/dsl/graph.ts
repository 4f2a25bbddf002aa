import type { Header } from '../engine/ports/log.ts'
import type { Format } from '../formats/format.ts'
import type { SinkStep } from './sinks.ts'

/** What a callback learns of its record besides the value and the key. */
export interface Meta {
  /** Event time, in milliseconds since the epoch. */
  readonly time: number
  readonly topic: string
  readonly partition: number
  readonly offset: number
  /** In their order on the wire. A name may repeat. */
  readonly headers: readonly Header[]
}

/** The shape of every per-record callback. */
export type Callback<V, K, R> = (value: V, key: K, meta: Meta) => R

interface Forwarding {
  next: Step[]
}

/** `nullable` says whether the callback sees tombstones. Otherwise they pass it by. */
export interface FilterStep extends Forwarding {
  kind: 'filter'
  predicate: Callback<unknown, unknown, unknown>
  nullable: boolean
  /** A table's row that fails the test is deleted downstream, where a stream's record is dropped. */
  ofTable: boolean
}

export interface MapValuesStep extends Forwarding {
  kind: 'mapValues'
  map: Callback<unknown, unknown, unknown>
  nullable: boolean
}

export interface AggregateStep extends Forwarding {
  kind: 'aggregate' | 'count'
  name: string
  initial: () => unknown
  add: (total: unknown, value: unknown, key: unknown, meta: Meta) => unknown
}

export type Step = FilterStep | MapValuesStep | AggregateStep | SinkStep

/** What a source gives up under pressure. `sample` is the share of records that is kept. */
export type Lossy = 'drop-oldest' | 'drop-newest' | { sample: number }

export interface Source extends Forwarding {
  topic: string
  key: Format<unknown>
  value: Format<unknown>
  time: ((value: unknown, key: unknown) => number | Date) | undefined
  from: 'earliest' | 'latest'
  rate: number | undefined
  lossy: Lossy | undefined
}

/** What `topology()` returns: plain data, so that a module may load another copy of this package. */
export interface Topology {
  readonly kind: 'millrace.topology'
  /** The application id, which is also the consumer group's id. */
  readonly id: string
  readonly setup: string[]
  readonly retired: string[]
  readonly sources: Source[]
}
