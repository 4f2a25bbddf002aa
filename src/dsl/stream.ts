import type { Callback, Meta } from './graph.ts'
import { GroupedStream } from './grouped-stream.ts'
import type { InsertOptions, UpsertOptions } from './sinks.ts'
import type { Steps } from './steps.ts'

/** Records, each a fact of its own. One stream may feed several steps. */
export class Stream<K, V> {
  readonly #steps: Steps

  constructor(steps: Steps) {
    this.#steps = steps
  }

  /** Keeps the records that pass the test. A type guard narrows the value's type. */
  filter<S extends V>(predicate: (value: V, key: K, meta: Meta) => value is S): Stream<K, S>
  filter(predicate: Callback<V, K, boolean>): Stream<K, V>
  filter(predicate: Callback<V, K, boolean>): Stream<K, V> {
    return new Stream(this.#steps.filter(predicate, false))
  }

  /** Replaces each value. Returning `null` makes the record a tombstone. */
  mapValues<R>(map: Callback<V, K, R>): Stream<K, NonNullable<R>> {
    return new Stream(this.#steps.mapValues(map))
  }

  /** Groups records by the key that they have, ready for an aggregate. Aggregates skip tombstones. */
  groupByKey(): GroupedStream<NonNullable<K>, NonNullable<V>> {
    return new GroupedStream(this.#steps)
  }

  /**
   * Keeps one row per key in a Postgres table, which is written as in SQL. A tombstone deletes the row.
   *
   * @example orders.upsert('sales.orders', { key: 'id', row: (order) => ({ cents: order.cents }) })
   */
  upsert(table: string, options: UpsertOptions<NonNullable<K>, NonNullable<V>>): void {
    this.#steps.upsert(table, options)
  }

  /**
   * Appends one row per record to a Postgres table.
   *
   * @example orders.insert('order_log', { row: (order, id) => ({ id, status: order.status }) })
   */
  insert(table: string, options: InsertOptions<K, V>): void {
    this.#steps.insert(table, options)
  }
}
