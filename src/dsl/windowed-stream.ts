import { type Adder, aggregating, counting, type Fold, reducing } from './aggregates.ts'
import type { Adders } from './cogrouped-stream.ts'
import type { Meta } from './graph.ts'
import type { Grouping } from './grouping.ts'
import { requireWindows, type SessionWindows, type Windows } from './window-kinds.ts'
import { type WindowStoreOptions, windowStep } from './window-step.ts'
import { type WindowedTable, windowedTable } from './windowed-table.ts'

/** Joins the totals of two sessions that a record has connected. It gets copies, which it may change. */
export type Merger<T, K> = (earlier: T, later: T, key: K, meta: Meta) => NoInfer<T> | null

/** The last arguments of a windowed `aggregate`. */
type Rest<W, T, K> = W extends SessionWindows
  ? [merge: Merger<T, K>, options?: WindowStoreOptions]
  : [options?: WindowStoreOptions]

/** A value with the name of the cogrouped stream that it came from. */
type Sided<Values> = { [Name in keyof Values]: [Name, Values[Name]] }[keyof Values]

/** What windows over one stream and over several have in common. */
class Windowing {
  readonly #grouping: Grouping
  readonly #windows: Windows

  constructor(grouping: Grouping, windows: Windows) {
    requireWindows(windows)
    this.#grouping = grouping
    this.#windows = windows
  }

  fold<K, T, V>(fold: Fold, merge: unknown, options: unknown = {}): WindowedTable<K, T, V> {
    // Even a count takes whole records through a repartition, since a late one must be kept.
    const place = this.#grouping({ kind: 'aggregate', name: fold.name })
    return windowedTable(place, windowStep(place, this.#windows, fold, merge, options as WindowStoreOptions))
  }

  aggregate<K, T, V>(fold: Fold, rest: unknown[]): WindowedTable<K, T, V> {
    const [merge, options] = this.#windows.kind === 'session' ? rest : [undefined, rest[0]]
    return this.fold(fold, merge, options)
  }
}

/** A grouped stream whose records are folded by key and window. */
export class WindowedStream<K, V, W extends Windows = Windows> {
  readonly #windowing: Windowing

  constructor(grouping: Grouping, windows: W) {
    this.#windowing = new Windowing(grouping, windows)
  }

  /** Counts the records of each key and window. */
  count(name: string, options?: WindowStoreOptions): WindowedTable<K, number, V> {
    return this.#windowing.fold(counting(name), (one: number, other: number) => one + other, options)
  }

  /** Folds the records of each key and window into one of the same type. `add` also joins sessions. */
  reduce(name: string, add: Adder<V, V, K>, options?: WindowStoreOptions): WindowedTable<K, V, V> {
    return this.#windowing.fold(reducing(name, add), add, options)
  }

  /**
   * Folds the records of each key and window into one value. Sessions also need a merger.
   *
   * @example visits.aggregate('spend', () => 0, (cents, order) => cents + order.cents, (one, other) => one + other)
   */
  aggregate<T>(
    name: string,
    initial: () => T,
    add: Adder<T, V, K>,
    ...rest: Rest<W, NoInfer<T>, K>
  ): WindowedTable<K, NonNullable<T>, V> {
    return this.#windowing.aggregate(aggregating(name, initial, add), rest)
  }
}

type FoldOf = (name: string, initial: () => unknown, adders: object) => Fold

/** Several grouped streams that are folded into one total for each key and window. */
export class WindowedCogroup<K, Values, W extends Windows = Windows> {
  readonly #windowing: Windowing
  readonly #foldOf: FoldOf

  constructor(grouping: Grouping, windows: W, foldOf: FoldOf) {
    this.#windowing = new Windowing(grouping, windows)
    this.#foldOf = foldOf
  }

  /** As `aggregate` of one windowed stream, with an adder for each. A late value is `[stream's name, value]`. */
  aggregate<T>(
    name: string,
    initial: () => T,
    adders: Adders<T, Values, K>,
    ...rest: Rest<W, NoInfer<T>, K>
  ): WindowedTable<K, NonNullable<T>, Sided<Values>> {
    return this.#windowing.aggregate(this.#foldOf(name, initial, adders), rest)
  }
}
