import { type Adder, addAggregateChanges, aggregating, counting, reducing } from './aggregates.ts'
import { Flow, placeOf } from './place.ts'
import type { StoreOptions } from './stored.ts'
import { Table } from './table.ts'

/** A table's rows by group. When a row changes, its old value is subtracted and its new one added. */
export class GroupedTable<K, V> extends Flow {
  /** Counts each group's rows. A group that has lost them all stays at 0. */
  count(name: string, options: StoreOptions = {}): Table<K, number> {
    const subtract = (count: number): number => count - 1
    return new Table(addAggregateChanges(placeOf(this), counting(name), subtract, options))
  }

  /** Folds each group's rows into one of the same type. */
  reduce(
    name: string,
    add: Adder<V, V, K>,
    subtract: Adder<V, V, K>,
    options: StoreOptions = {},
  ): Table<K, V> {
    return new Table(addAggregateChanges(placeOf(this), reducing(name, add), subtract, options))
  }

  /**
   * Folds each group's rows into one value. Returning `null` deletes the group.
   *
   * @example byShop.aggregate('stock', () => 0, (sum, item) => sum + item.count, (sum, item) => sum - item.count)
   */
  aggregate<T>(
    name: string,
    initial: () => T,
    add: Adder<T, V, K>,
    subtract: Adder<T, V, K>,
    options: StoreOptions = {},
  ): Table<K, NonNullable<T>> {
    return new Table(addAggregateChanges(placeOf(this), aggregating(name, initial, add), subtract, options))
  }
}
