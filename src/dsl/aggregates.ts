import { requireCallback } from './argument.ts'
import type { Meta } from './graph.ts'
import type { Place } from './place.ts'
import { requireStepName, type Stored, type StoreOptions, stored } from './stored.ts'

/** Gives the next total. It gets a copy, which it may change and return. */
export type Adder<T, V, K> = (total: T, value: V, key: K, meta: Meta) => NoInfer<T> | null

type UntypedAdder = (total: unknown, value: unknown, key: unknown, meta: Meta) => unknown

/** How values become a total. Without `initial`, the first value is the total. */
export interface Fold {
  kind: 'aggregate' | 'count' | 'reduce'
  name: string
  initial: (() => unknown) | undefined
  add: UntypedAdder
}

export interface AggregateStep extends Fold, Stored {}

/** Takes the changes of a regrouped table, each as `[old, new]`. */
export interface AggregateChangesStep extends Omit<Fold, 'kind'>, Stored {
  kind: 'aggregateChanges'
  subtract: UntypedAdder
}

export function counting(name: string): Fold {
  requireStepName(name, 'count')
  return { kind: 'count', name, initial: () => 0, add: (count) => (count as number) + 1 }
}

export function reducing(name: string, add: unknown): Fold {
  requireStepName(name, 'reduce')
  requireCallback(add, `the adder of ${name}`)
  return { kind: 'reduce', name, initial: undefined, add: add as UntypedAdder }
}

export function aggregating(name: string, initial: () => unknown, add: unknown): Fold {
  requireStepName(name, 'aggregate')
  requireCallback(initial, `the initial value of ${name}`)
  requireCallback(add, `the adder of ${name}`)
  return { kind: 'aggregate', name, initial, add: add as UntypedAdder }
}

export function addAggregate(place: Place, fold: Fold, options: StoreOptions): Place {
  return place.add({ ...fold, ...stored(place, fold.kind, fold.name, options) }, { nullable: false })
}

export function addAggregateChanges(
  place: Place,
  fold: Fold,
  subtract: unknown,
  options: StoreOptions,
): Place {
  requireCallback(subtract, `the subtractor of ${fold.name}`)
  const store = stored(place, `table ${fold.kind}`, fold.name, options)
  return place.add({ ...fold, ...store, kind: 'aggregateChanges', subtract: subtract as UntypedAdder })
}
