import type { MapValuesStep } from '../dsl/graph.ts'
import type { Context, Forward } from './context.ts'
import { returned } from './result.ts'

export function mapValues({ map, nullable }: MapValuesStep, context: Context, forward: Forward): Forward {
  return (value, key, meta) => {
    context.step = 'mapValues'
    const unseen = value === null && !nullable
    forward(unseen ? null : returned(map(value, key, meta), 'mapValues'), key, meta)
  }
}
