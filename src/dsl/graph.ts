import type { Header } from '../engine/ports/log.ts'
import type { Format } from '../formats/format.ts'
import type { Versioning } from '../state/versioning.ts'
import type { Step } from './step.ts'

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

/** The graph holds callbacks without their types: the builders have already matched them up. */
export type Untyped<R = unknown> = Callback<unknown, unknown, R>

/** One store of a step. */
export interface StoreSpec {
  /** The step's name, or `<name>:<role>` for a store that serves it. */
  name: string
  /** All that decides how its entries are read. A deploy that changes this or `keyFormat` is refused. */
  kind: string
  keyFormat: string
  isOrdered?: boolean
  versioning?: Versioning | undefined
}

/** How a step depends on event time. */
export interface TimeUse {
  /** Whether results wait for time to pass, so that it must pass on quiet input too. */
  waits: boolean
  /** For how long after a record they may wait. */
  spanMs: number
}

/** What the planner knows of any step. A step that is in several lists gets the records of them all. */
export interface Node {
  next: Step[]
  /** Its outputs beside `next`. */
  branches?: Step[][]
  stores?: StoreSpec[]
  time?: TimeUse | undefined
}

/** What a source gives up under pressure. `sample` is the share of records that is kept. */
export type Lossy = 'drop-oldest' | 'drop-newest' | { sample: number }

/** How a topic takes its turn among the inputs of a stage. */
export interface InputRole {
  /** A table's record comes first on a tie, and does not move the time of a stage that has a stream. */
  isTable: boolean
  /** Whether the other inputs wait until this one has caught up. */
  loadsFirst: boolean
}

export interface Source extends InputRole {
  topic: string
  key: Format<unknown>
  value: Format<unknown>
  time: ((value: unknown, key: unknown) => unknown) | undefined
  from: 'earliest' | 'latest'
  rate: number | undefined
  lossy: Lossy | undefined
  maxFutureMs: number
  idleAfterMs: number
  next: Step[]
}

/** Steps that make records of their own, in a stage with one task and no input topic. */
export interface Root {
  name: string
  next: Step[]
}

/** What `topology()` returns: plain data, so that a module may load another copy of this package. */
export interface Topology {
  readonly kind: 'millrace.topology'
  /** The application id, which is also the consumer group's id. */
  readonly id: string
  readonly setup: string[]
  readonly retired: string[]
  readonly sources: Source[]
  readonly roots: Root[]
}
