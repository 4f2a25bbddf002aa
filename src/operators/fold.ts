import type { Fold } from '../dsl/aggregates.ts'
import type { Meta } from '../dsl/graph.ts'
import type { Store } from '../state/store.ts'
import { returned, settled } from './result.ts'

/** Gives the total after one more value. A `total` of `null` stands for none yet. */
export type Folder = (total: unknown, value: unknown, key: unknown, meta: Meta) => unknown

export function folder({ initial, add }: Pick<Fold, 'initial' | 'add'>, store: Store, step: string): Folder {
  if (initial === undefined) {
    return (total, value, key, meta) =>
      total === null ? value : returned(add(total, value, key, meta), step)
  }
  // `initial` may return one shared object, which `add` is free to change.
  return (total, value, key, meta) =>
    returned(add(total ?? store.copy(settled(initial(), step)), value, key, meta), step)
}
