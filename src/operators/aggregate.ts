import type { AggregateStep } from '../dsl/graph.ts'
import { keyText } from '../state/key.ts'
import type { Context, Forward } from './context.ts'
import { requireKey, returned, settled } from './result.ts'

export function aggregate(
  { kind, name, initial, add }: AggregateStep,
  context: Context,
  forward: Forward,
): Forward {
  const store = context.store(name)
  const step = `${kind} ${name}`
  return (value, key, meta) => {
    if (value === null) return
    context.step = step
    requireKey(key, step)
    const id = keyText(key)
    // `initial` may return one shared object, which `add` is free to change.
    const before = store.get(id) ?? store.copy(settled(initial(), step))
    const total = returned(add(before, value, key, meta), step)
    store.put(id, total)
    forward(total, key, meta)
  }
}
