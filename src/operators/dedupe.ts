import type { DedupeStep } from '../dsl/tables.ts'
import { MillraceError } from '../error.ts'
import { keyText } from '../state/key.ts'
import type { Context, Forward } from './context.ts'
import { keyedValues } from './keyed-values.ts'
import { settled } from './result.ts'

export function dedupe(node: DedupeStep, context: Context, forward: Forward): Forward {
  const step = `dedupe ${node.name}`
  const { store, put } = keyedValues(node, context, () => {})
  return (value, key, meta) => {
    if (value === null && !node.nullable) return forward(value, key, meta)
    context.step = step
    if (key === null && context.partitions > 1) {
      const message = `the record has no key, so its copies may be in any partition: put selectKey before ${step}`
      throw new MillraceError('KEY_MISSING', message)
    }
    const picked = settled(node.id(value, key, meta), step)
    if (picked === null || picked === undefined) {
      throw new MillraceError('ID_MISSING', `the record has no id, and ${step} needs one`)
    }
    const id = keyText(picked)
    if (store.has(id)) return
    put(id, true, meta)
    forward(value, key, meta)
  }
}
