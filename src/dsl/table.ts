import type { Versioning } from '../state/versioning.ts'
import type { Duration } from './duration.ts'
import type { Callback } from './graph.ts'
import { GroupedTable } from './grouped-table.ts'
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
