import type { Versioning } from '../state/versioning.ts'
import type { Duration } from './duration.ts'
import type { Callback } from './graph.ts'
import { GroupedTable } from './grouped-table.ts'
import { addTableJoin, type TableJoinRest } from './joins/dispatch.ts'
import type { PartitionOptions } from './joins/join.ts'
import { Flow, placeOf } from './place.ts'
import { type UpsertOptions, upsertStep } from './sinks.ts'
import { addFilter, addMap } from './stateless.ts'
import { Stream } from './stream.ts'
import { addSuppress } from './suppress.ts'
import { addRegroup } from './tables.ts'

/** The latest value of each key. */
export class Table<K, V> extends Flow {
  /** Keeps the keys whose value passes the test. A key that stops passing is deleted downstream. */
  filter(predicate: Callback<V, K, boolean>): Table<K, V> {
    return new Table(addFilter(placeOf(this), predicate, true))
  }

  /** Replaces each value. Returning `null` deletes the key downstream. */
  mapValues<R>(map: Callback<V, K, R>): Table<K, NonNullable<R>> {
    return new Table(addMap(placeOf(this), 'mapValues', map))
  }

  /**
   * Joins each row with the other table's row of the same key, or with the one that `on` picks.
   *
   * @example orders.join('with-customer', customers, (order, { name }) => ({ ...order, name }), { on: (order) => order.customerId })
   */
  join<Foreign, W, R>(
    name: string,
    other: Table<Foreign, W>,
    joiner: (left: V, right: W, key: K) => R,
    ...options: TableJoinRest<K, V, NoInfer<Foreign>>
  ): Table<K, NonNullable<R>> {
    return new Table(addTableJoin(this, 'join', name, other, joiner, options[0]))
  }

  /** As `join`, and a row with no partner is joined with `null`. */
  leftJoin<Foreign, W, R>(
    name: string,
    other: Table<Foreign, W>,
    joiner: (left: V, right: W | null, key: K) => R,
    ...options: TableJoinRest<K, V, NoInfer<Foreign>>
  ): Table<K, NonNullable<R>> {
    return new Table(addTableJoin(this, 'leftJoin', name, other, joiner, options[0]))
  }

  /** Has a row for each key that either table has. */
  outerJoin<W, R>(
    name: string,
    other: Table<K, W>,
    joiner: (left: V | null, right: W | null, key: K) => R,
    options?: PartitionOptions,
  ): Table<K, NonNullable<R>> {
    return new Table(addTableJoin(this, 'outerJoin', name, other, joiner, options))
  }

  /** Groups the rows by another key, through a repartition topic. A row whose group is `null` is in none. */
  groupBy<G>(name: string, group: Callback<V, K, G>): GroupedTable<NonNullable<G>, V> {
    return new GroupedTable(addRegroup(placeOf(this), name, group))
  }

  /**
   * Holds each key's updates back for `limit` of event time from the first of them, and then sends the last.
   *
   * @example counts.suppress('quiet-counts', '30s').toStream().to('counts', { value: json() })
   */
  suppress(name: string, limit: Duration, options: Partial<Versioning> = {}): Table<K, V> {
    return new Table(addSuppress(placeOf(this), name, limit, options))
  }

  /** Every update as a record, wherever commits fall. A deleted key is a tombstone. */
  toStream(): Stream<K, V> {
    return new Stream(placeOf(this))
  }

  /** Mirrors this table into a Postgres table, which is written as in SQL. A deleted key deletes its row. */
  upsert(table: string, options: UpsertOptions<K, V>): void {
    placeOf(this).end(upsertStep(table, options))
  }
}
