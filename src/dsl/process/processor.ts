import type { Versioning } from '../../state/versioning.ts'
import type { Duration } from '../duration.ts'
import type { Meta } from '../graph.ts'
import type { Stream } from '../stream.ts'
import type { StoreDeclaration } from './stores.ts'

/** An output whose records have the key that is being processed. Only the type of `value` is used. */
export interface Output<V> {
  readonly hasOwnKeys: false
  readonly value?: V
}

/** An output whose records are given their keys. */
export interface KeyedOutput<K, V> {
  readonly hasOwnKeys: true
  readonly record?: [K, V]
}

/** Declares an output of a processor: `emit.name(value)`. */
export function output<V>(): Output<V> {
  return { hasOwnKeys: false }
}

/** Declares an output of a processor with keys of its own: `emit.name(key, value)`. */
export function keyedOutput<K, V>(): KeyedOutput<K, V> {
  return { hasOwnKeys: true }
}

export type Outputs = Record<string, Output<unknown> | KeyedOutput<unknown, unknown>>
export type Stores = Record<string, StoreDeclaration>

type KeyedEmit<O> = O extends KeyedOutput<infer K, infer V> ? (key: K, value: V | null) => void : never

/** A stream for each output. */
export type OutputStreams<K, O> = {
  [Name in keyof O]: O[Name] extends KeyedOutput<infer K2, infer V>
    ? Stream<K2, NonNullable<V>>
    : O[Name] extends Output<infer V>
      ? Stream<K, NonNullable<V>>
      : never
}

/** Event time moves with records, and with the wall clock while input is quiet. */
export type TimerClock = 'event' | 'wall'

/** What every callback of a processor is given. It serves only while the callback runs. */
export interface PunctuationContext<O, S> {
  /** The time of the record, or at which the timer was due. */
  readonly time: number
  /** The wall clock. Unlike `Date.now()`, it follows the test driver's. */
  readonly now: number
  /** They are the task's own, so they hold only what was put under the keys of its partition. */
  readonly stores: { [Name in keyof S]: S[Name] extends StoreDeclaration<infer Handle> ? Handle : never }
  readonly emit: { [Name in keyof O]: KeyedEmit<O[Name]> }
}

/** The same for one key. */
export interface KeyContext<K, State, O, S> extends Omit<PunctuationContext<O, S>, 'emit'> {
  readonly key: K
  readonly meta: Meta
  /** The key's state. It may be changed in place, and is stored when the callback returns. */
  state: State
  /** A copy of the value goes on once the callback has returned. `null` is a tombstone. */
  readonly emit: {
    [Name in keyof O]: O[Name] extends Output<infer V> ? (value: V | null) => void : KeyedEmit<O[Name]>
  }
  /** Forgets the key's state. Its timers stay. */
  clearState(): void
  /** Replaces the key's timer of this id. A duration counts from `time`, or on the wall clock from `now`. */
  setTimer(id: string, when: Duration | Date | number, clock?: TimerClock): void
  cancelTimer(id: string): void
}

/** What `process` runs. If a callback throws, nothing that it did to state, timers or outputs remains. */
export interface Processor<K, V, State, O, S> {
  /** One value for each key, which starts from `initial`. */
  state?: { initial: () => State } & Partial<Versioning>
  stores?: S
  outputs?: O
  /** With `'hold-key'`, the later records of a key wait until its dead letter is replayed or discarded. */
  onDeadLetter?: 'hold-key'
  onRecord(value: V, context: KeyContext<K, State, O, S>): void
  onTimer?(id: string, context: KeyContext<K, State, O, S>): void
  /** Runs in each task at every multiple of a duration, in event time unless `clock` says otherwise. */
  punctuate?: { every: Duration; clock?: TimerClock; run(context: PunctuationContext<O, S>): void }
}
