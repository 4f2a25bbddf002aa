import type { AggregateChangesStep, AggregateStep } from '../dsl/aggregates.ts'
import { keyText } from '../state/key.ts'
import type { Context, Forward } from './context.ts'
import { folder } from './fold.ts'
import { keyedValues } from './keyed-values.ts'
import { requireKey, returned } from './result.ts'

export function aggregate(node: AggregateStep, context: Context, forward: Forward): Forward {
  const step = `${node.kind} ${node.name}`
  const { store, put } = keyedValues(node, context, forward)
  const fold = folder(node, store, step)
  return (value, key, meta) => {
    if (value === null) return
    context.step = step
    requireKey(key, step)
    const id = keyText(key)
    const total = fold(store.get(id), value, key, meta)
    put(id, total, meta)
    forward(total, key, meta)
  }
}

export function aggregateChanges(node: AggregateChangesStep, context: Context, forward: Forward): Forward {
  const step = `aggregate ${node.name}`
  const { store, put } = keyedValues(node, context, forward)
  const fold = folder(node, store, step)
  return (change, key, meta) => {
    context.step = step
    const [before, after] = change as [unknown, unknown]
    const id = keyText(key)
    let total = store.get(id)
    if (before !== null && total !== null) total = returned(node.subtract(total, before, key, meta), step)
    if (after !== null) total = fold(total, after, key, meta)
    put(id, total, meta)
    forward(total, key, meta)
  }
}
