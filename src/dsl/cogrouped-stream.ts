import { type Adder, addAggregate, aggregating, type Fold } from './aggregates.ts'
import { invalidTopology, requireCallback, requireName, requireOptions } from './argument.ts'
import type { Meta } from './graph.ts'
import { GroupedStream } from './grouped-stream.ts'
import type { Grouping } from './grouping.ts'
import { gathered } from './outputs.ts'
import type { Place } from './place.ts'
import { addMap } from './stateless.ts'
import type { StoreOptions } from './stored.ts'
import { Table } from './table.ts'
import type { Windows } from './window-kinds.ts'
import { WindowedCogroup } from './windowed-stream.ts'

/** An adder for each of the streams, by its name. */
export type Adders<T, Values, K> = { [Name in keyof Values]: Adder<T, Values[Name], K> }

/** Several grouped streams that are folded into one total for each key. */
export class CogroupedStream<K, Values> {
  readonly #groupings: [string, Grouping][]

  constructor(groups: object) {
    this.#groupings = Object.entries(groups ?? {}).map(([name, grouped]) => {
      requireName(name, 'the name of a stream in cogroup')
      return [name, GroupedStream.groupingOf(grouped, `${name} in cogroup`)]
    })
    if (this.#groupings.length === 0) throw invalidTopology('cogroup needs its streams: { name: grouped }')
  }

  /**
   * As `aggregate` of one stream, with an adder for each.
   *
   * @example
   * t.cogroup({ orders, refunds }).aggregate('balance', () => 0, {
   *   orders: (cents, order) => cents + order.cents,
   *   refunds: (cents, refund) => cents - refund.cents,
   * })
   */
  aggregate<T>(
    name: string,
    initial: () => T,
    adders: Adders<T, Values, K>,
    options: StoreOptions = {},
  ): Table<K, NonNullable<T>> {
    const fold = this.#fold(name, initial, adders)
    return new Table(addAggregate(this.#merged(fold), fold, options))
  }

  /** Folds by key and window. */
  windowedBy<W extends Windows>(windows: W): WindowedCogroup<K, Values, W> {
    return new WindowedCogroup(this.#merged.bind(this), windows, this.#fold.bind(this))
  }

  #fold(name: string, initial: () => unknown, adders: object): Fold {
    const sides = this.#groupings.map(([side]) => side)
    requireOptions(adders, sides, `the adders of ${name}`)
    const adderOf = new Map<string, Fold['add']>(Object.entries(adders))
    for (const side of sides) requireCallback(adderOf.get(side), `the adder of ${side} in ${name}`)
    return aggregating(
      name,
      initial,
      (total: unknown, [side, value]: [string, unknown], key: K, meta: Meta) =>
        adderOf.get(side)!(total, value, key, meta),
    )
  }

  /** Each value comes as `[side, value]`. */
  #merged({ kind, name }: Pick<Fold, 'kind' | 'name'>): Place {
    const sides = this.#groupings.map(([side, grouping]) => {
      const tag = (value: unknown): unknown => (value === null ? null : [side, value])
      return addMap(grouping({ kind, name: `${name}.${side}` }), 'mapValues', tag)
    })
    return gathered(
      sides.reduce((merged, side) => merged.merge(side)),
      name,
    )
  }
}
