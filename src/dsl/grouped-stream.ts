import { type Adder, addAggregate, aggregating, counting, type Fold, reducing } from './aggregates.ts'
import { invalidTopology } from './argument.ts'
import type { Grouping } from './grouping.ts'
import type { StoreOptions } from './stored.ts'
import { Table } from './table.ts'
import type { Windows } from './window-kinds.ts'
import { WindowedStream } from './windowed-stream.ts'

/** A stream whose records are ready to be folded by key. A step's name is the permanent name of its state. */
export class GroupedStream<K, V> {
  readonly #grouping: Grouping

  constructor(grouping: Grouping) {
    this.#grouping = grouping
  }

  static groupingOf(grouped: unknown, what: string): Grouping {
    if (grouped instanceof GroupedStream) return grouped.#grouping
    throw invalidTopology(`${what} must be a grouped stream: add .groupByKey()`)
  }

  /** Counts each key's records. */
  count(name: string, options: StoreOptions = {}): Table<K, number> {
    return this.#fold(counting(name), options)
  }

  /** Folds each key's records into one of the same type. The first is taken as it is. */
  reduce(name: string, add: Adder<V, V, K>, options: StoreOptions = {}): Table<K, V> {
    return this.#fold(reducing(name, add), options)
  }

  /**
   * Folds each key's records into one value. `add` gets a copy, which it may change and return.
   * Returning `null` deletes the key, and its next record starts from `initial` again.
   *
   * @example grouped.aggregate('spend', () => 0, (cents, order) => cents + order.cents)
   */
  aggregate<T>(
    name: string,
    initial: () => T,
    add: Adder<T, V, K>,
    options: StoreOptions = {},
  ): Table<K, NonNullable<T>> {
    return this.#fold(aggregating(name, initial, add), options)
  }

  /**
   * Folds by key and window, where the other methods fold by key alone.
   *
   * @example grouped.windowedBy(tumbling('1m', { grace: '10s' })).count('per-minute')
   */
  windowedBy<W extends Windows>(windows: W): WindowedStream<K, V, W> {
    return new WindowedStream(this.#grouping, windows)
  }

  #fold<T>(fold: Fold, options: StoreOptions): Table<K, T> {
    return new Table(addAggregate(this.#grouping(fold), fold, options))
  }
}
