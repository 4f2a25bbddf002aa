import type { TableStep } from '../dsl/tables.ts'
import { keyText } from '../state/key.ts'
import type { Context, Forward } from './context.ts'
import { keyedValues } from './keyed-values.ts'
import { requireKey } from './result.ts'

export function table(node: TableStep, context: Context, forward: Forward): Forward {
  const step = `table ${node.name}`
  const { put } = keyedValues(node, context, forward)
  return (value, key, meta) => {
    context.step = step
    requireKey(key, step)
    put(keyText(key), value, meta)
    forward(value, key, meta)
  }
}
