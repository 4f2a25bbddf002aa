import type { TableStep } from '../dsl/tables.ts'
import { keyText } from '../state/key.ts'
import { type Context, type Forward, LATE } from './context.ts'
import { keyedValues } from './keyed-values.ts'
import { requireKey } from './result.ts'
import { VersionedStore } from './versioned-store.ts'

export function table(node: TableStep, context: Context, forward: Forward): Forward {
  if (node.historyMs !== undefined) return versionedTable(node, node.historyMs, context, forward)
  const step = `table ${node.name}`
  const { put } = keyedValues(node, context, forward)
  return (value, key, meta) => {
    context.step = step
    requireKey(key, step)
    put(keyText(key), value, meta)
    forward(value, key, meta)
  }
}

/** Only a change of the latest value goes downstream. */
function versionedTable({ name }: TableStep, historyMs: number, context: Context, forward: Forward): Forward {
  const step = `table ${name}`
  const store = new VersionedStore(context, name, historyMs)
  return (value, key, meta) => {
    context.step = step
    requireKey(key, step)
    const outcome = store.put(keyText(key), value, meta.time, meta.seen)
    if (outcome === 'latest') forward(value, key, meta)
    if (outcome !== 'late') return
    const times = `the record's time is ${meta.time}, and event time had reached ${meta.seen}`
    context.refuse({ code: LATE, message: `${times}: it lies before the table's history. Raise the history` })
  }
}
