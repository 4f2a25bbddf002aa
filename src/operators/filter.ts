import type { FilterStep } from '../dsl/stateless.ts'
import type { Context, Forward } from './context.ts'
import { settled } from './result.ts'

export function filter(
  { predicate, nullable, ofTable }: FilterStep,
  context: Context,
  forward: Forward,
): Forward {
  return (value, key, meta) => {
    context.step = 'filter'
    const unseen = value === null && !nullable
    if (unseen || settled(predicate(value, key, meta), 'filter')) forward(value, key, meta)
    else if (ofTable) forward(null, key, meta)
  }
}
