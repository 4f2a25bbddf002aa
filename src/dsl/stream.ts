import type { Callback, Meta } from './graph.ts'
import { GroupedStream } from './grouped-stream.ts'
import { groupingBy, groupingByKey } from './grouping.ts'
import { addStreamJoin, type Joinable, type StreamJoinRest, type ValueIn } from './joins/dispatch.ts'
import type { StreamJoinOptions } from './joins/stream-stream.ts'
import { type AsyncCallback, type AsyncOptions, addMapAsync } from './map-async.ts'
import { addMatch, type Matches, type MatchOptions } from './match.ts'
import { addRepartition, addTo, type RepartitionOptions, type ToOptions } from './outputs.ts'
import { Flow, type Place, placeOf } from './place.ts'
import type { OutputStreams, Outputs, Processor, Stores } from './process/processor.ts'
import { addProcess, type UntypedProcessor } from './process/step.ts'
import {
  customStep,
  type InsertOptions,
  insertStep,
  type SinkOptions,
  type UpsertOptions,
  upsertStep,
} from './sinks.ts'
import { addFilter, addMap, addSplit } from './stateless.ts'
import { Table } from './table.ts'
import { addDedupe, addTable, type DedupeOptions, type RowOptions } from './tables.ts'

/** Records, each a fact of its own. One stream may feed several steps. */
export class Stream<K, V> extends Flow {
  /** Keeps the records that pass the test. A type guard narrows the value's type. */
  filter<S extends V>(predicate: (value: V, key: K, meta: Meta) => value is S): Stream<K, S>
  filter(predicate: Callback<V, K, boolean>): Stream<K, V>
  filter(predicate: Callback<V, K, boolean>): Stream<K, V> {
    return new Stream(addFilter(placeOf(this), predicate, false))
  }

  /** Replaces each value. Returning `null` makes the record a tombstone. */
  mapValues<R>(map: Callback<V, K, R>): Stream<K, NonNullable<R>> {
    return new Stream(addMap(placeOf(this), 'mapValues', map))
  }

  /**
   * Replaces each value with the result of a call to a slow service: many keys at once, and each key in order.
   * A call may be made more than once, always with the same `meta.idempotencyKey`.
   *
   * @example orders.mapAsync('risk', (order, _id, { signal }) => score(order, signal), { concurrency: 64 })
   */
  mapAsync<R extends NonNullable<unknown> | null>(
    name: string,
    call: AsyncCallback<V, K, R>,
    options: AsyncOptions<K, V> = {},
  ): Stream<K, NonNullable<R>> {
    return new Stream(addMapAsync(placeOf(this), name, call, options))
  }

  /** Replaces each record with any number of values under its key. */
  flatMapValues<R>(map: Callback<V, K, Iterable<R> & object>): Stream<K, NonNullable<R>> {
    return new Stream(addMap(placeOf(this), 'flatMapValues', map))
  }

  /** Replaces each record with a `[key, value]` pair. */
  map<K2, R>(map: Callback<V, K, readonly [K2, R]>): Stream<K2, NonNullable<R>> {
    return new Stream(addMap(placeOf(this), 'map', map))
  }

  /** Replaces each record with any number of `[key, value]` pairs. */
  flatMap<K2, R>(map: Callback<V, K, Iterable<readonly [K2, R]>>): Stream<K2, NonNullable<R>> {
    return new Stream(addMap(placeOf(this), 'flatMap', map))
  }

  /** Replaces each key. A stateful step that follows repartitions by itself. */
  selectKey<K2>(key: Callback<V, K, K2>): Stream<K2, V> {
    return new Stream(addMap(placeOf(this), 'selectKey', key))
  }

  /** Looks at each record. Like every callback, it may run more than once for one. */
  peek(look: Callback<V, K, void>): Stream<K, V> {
    return new Stream(addMap(placeOf(this), 'peek', look))
  }

  /**
   * Sends each record down the first branch whose test it passes, and else down `rest`.
   *
   * @example const { large, rest } = orders.split({ large: (order) => order.cents >= 100_000 })
   */
  split<Name extends string>(
    tests: Record<Name, Callback<V, K, boolean>>,
  ): Record<Name | 'rest', Stream<K, V>> {
    return streamsAt(addSplit(placeOf(this), tests))
  }

  /** The records of both streams, taken in order of time. */
  merge<W>(other: Stream<K, W>): Stream<K, V | W> {
    return new Stream(placeOf(this).merge(Stream.placeOf(other, 'the argument of merge')))
  }

  /**
   * Joins each record with its key's row in a table, with a row of a global table, or with each record of a
   * stream that has its key and is near in time. Tombstones are skipped.
   *
   * @example orders.join('with-customer', customers, (order, customer) => ({ ...order, name: customer.name }))
   * @example orders.join('paid', payments, (order, payment) => ({ order, payment }), { within: '30m' })
   */
  join<Other extends Joinable<K>, R>(
    name: string,
    other: Other,
    joiner: (left: NonNullable<V>, right: ValueIn<Other>, key: K, meta: Meta) => R,
    ...options: StreamJoinRest<K, V, Other>
  ): Stream<K, NonNullable<R>> {
    return new Stream(addStreamJoin(this, 'join', name, other, joiner, options[0]))
  }

  /** As `join`, and a record with no partner is joined with `null`: at once for a table, else when its window closes. */
  leftJoin<Other extends Joinable<K>, R>(
    name: string,
    other: Other,
    joiner: (left: NonNullable<V>, right: ValueIn<Other> | null, key: K, meta: Meta) => R,
    ...options: StreamJoinRest<K, V, Other>
  ): Stream<K, NonNullable<R>> {
    return new Stream(addStreamJoin(this, 'leftJoin', name, other, joiner, options[0]))
  }

  /** As `leftJoin` of two streams, for the records of both. */
  outerJoin<W, R>(
    name: string,
    other: Stream<K, W> | Stream<NonNullable<K>, W>,
    joiner: (left: NonNullable<V> | null, right: NonNullable<W> | null, key: K, meta: Meta) => R,
    options: StreamJoinOptions,
  ): Stream<K, NonNullable<R>> {
    return new Stream(addStreamJoin(this, 'outerJoin', name, other, joiner, options))
  }

  /** Brings the records of each key into one partition, through a topic that is named after the step. */
  repartition(name: string, options: RepartitionOptions<K> = {}): Stream<K, V> {
    return new Stream(addRepartition(placeOf(this), name, options))
  }

  /**
   * Drops a record whose id has been seen before.
   *
   * @example payments.dedupe('seen-payments', { id: (payment) => payment.eventId, keep: '7d' })
   */
  dedupe(name: string, options: DedupeOptions<K, V>): Stream<K, V> {
    return new Stream(addDedupe(placeOf(this), name, options))
  }

  /** Groups records by the key that they have, ready for an aggregate. Aggregates skip tombstones. */
  groupByKey(): GroupedStream<NonNullable<K>, NonNullable<V>> {
    return new GroupedStream(groupingByKey(placeOf(this)))
  }

  /** Groups records by another key, through a repartition topic that is named after the step. */
  groupBy<G>(name: string, key: Callback<V, K, G>): GroupedStream<NonNullable<G>, NonNullable<V>> {
    return new GroupedStream(groupingBy(placeOf(this), name, key))
  }

  /**
   * Runs your own logic with state, stores and durable timers, and gives a stream for each of its outputs.
   *
   * @example
   * const { silent } = pings.process('watch', {
   *   outputs: { silent: output<number>() },
   *   onRecord: (ping, { setTimer }) => setTimer('silence', '5m'),
   *   onTimer: (id, { emit, time }) => emit.silent(time),
   * })
   */
  process<State = never, O extends Outputs = Record<never, never>, S extends Stores = Record<never, never>>(
    name: string,
    processor: Processor<K, V, State, O, S>,
  ): OutputStreams<K, O> {
    return streamsAt(addProcess(placeOf(this), name, processor as unknown as UntypedProcessor))
  }

  /**
   * Lets each record collect those of the other stream with its key, until it is complete or out of time.
   *
   * @example const { matched, timedOut, unmatched } = orders.match('paid', payments, { within: '30m' })
   */
  match<R>(
    name: string,
    other: Stream<K, R>,
    options: MatchOptions<NonNullable<V>, NonNullable<R>>,
  ): Matches<K, NonNullable<V>, NonNullable<R>> {
    const right = Stream.placeOf(other, `the other side of match ${name}`)
    return streamsAt(addMatch(placeOf(this), right, name, options as MatchOptions<unknown, unknown>))
  }

  /** Keeps the latest value of each key. A tombstone deletes it. */
  toTable(name: string, options: RowOptions = {}): Table<NonNullable<K>, NonNullable<V>> {
    return new Table(addTable(placeOf(this), name, options))
  }

  /**
   * Writes each record to a Kafka topic, once for a reader of committed records. Keys are `text()` unless given.
   *
   * @example orders.to('large-orders', { value: json() })
   */
  to(topic: string, options: ToOptions<K, V>): void {
    addTo(placeOf(this), topic, options as object)
  }

  /**
   * Keeps one row per key in a Postgres table, which is written as in SQL. A tombstone deletes the row.
   *
   * @example orders.upsert('sales.orders', { key: 'id', row: (order) => ({ cents: order.cents }) })
   */
  upsert(table: string, options: UpsertOptions<NonNullable<K>, NonNullable<V>>): void {
    placeOf(this).end(upsertStep(table, options))
  }

  /**
   * Appends one row per record to a Postgres table.
   *
   * @example orders.insert('order_log', { row: (order, id) => ({ id, status: order.status }) })
   */
  insert(table: string, options: InsertOptions<K, V>): void {
    const place = placeOf(this)
    place.end(insertStep(table, options, place.traits.nullable))
  }

  /**
   * Runs your own SQL on batches of records, inside the transaction that commits them.
   *
   * @example orders.sink('close', { write: (sql, all) => sql.query('call close($1)', [all.map(({ key }) => key)]) })
   */
  sink(name: string, options: SinkOptions<K, V>): void {
    const place = placeOf(this)
    place.end(customStep(name, options, place.traits.nullable))
  }
}

function streamsAt<Streams>(places: [name: string, Place][]): Streams {
  return Object.fromEntries(places.map(([name, place]) => [name, new Stream(place)])) as Streams
}
