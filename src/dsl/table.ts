import type { Callback } from './graph.ts'
import type { UpsertOptions } from './sinks.ts'
import type { Steps } from './steps.ts'
import { Stream } from './stream.ts'

/** The latest value of each key. */
export class Table<K, V> {
  readonly #steps: Steps

  constructor(steps: Steps) {
    this.#steps = steps
  }

  /** Keeps the keys whose value passes the test. A key that stops passing is deleted downstream. */
  filter(predicate: Callback<V, K, boolean>): Table<K, V> {
    return new Table(this.#steps.filter(predicate, true))
  }

  /** Replaces each value. Returning `null` deletes the key downstream. */
  mapValues<R>(map: Callback<V, K, R>): Table<K, NonNullable<R>> {
    return new Table(this.#steps.mapValues(map))
  }

  /** Every update as a record, wherever commits fall. A deleted key is a tombstone. */
  toStream(): Stream<K, V> {
    return new Stream(this.#steps)
  }

  /** Mirrors this table into a Postgres table, which is written as in SQL. A deleted key deletes its row. */
  upsert(table: string, options: UpsertOptions<K, V>): void {
    this.#steps.upsert(table, options)
  }
}
