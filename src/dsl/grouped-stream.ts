import type { Meta } from './graph.ts'
import type { Steps } from './steps.ts'
import { Table } from './table.ts'

/** A stream whose records are ready to be folded by key. A step's name is the permanent name of its state. */
export class GroupedStream<K, V> {
  readonly #steps: Steps

  constructor(steps: Steps) {
    this.#steps = steps
  }

  /** Counts each key's records. */
  count(name: string): Table<K, number> {
    const add = (count: number): number => count + 1
    return new Table(this.#steps.aggregate('count', name, () => 0, add))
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
    add: (total: T, value: V, key: K, meta: Meta) => NoInfer<T> | null,
  ): Table<K, NonNullable<T>> {
    return new Table(this.#steps.aggregate('aggregate', name, initial, add))
  }
}
