import type { RegroupStep } from '../dsl/tables.ts'
import { keyText } from '../state/key.ts'
import type { Context, Forward } from './context.ts'
import { returned } from './result.ts'

type Member = [group: unknown, value: unknown]

/** A row that stays in its group is one change. One that moves is two, and leaves its old group first. */
export function regroup({ name, group }: RegroupStep, context: Context, forward: Forward): Forward {
  const step = `groupBy ${name}`
  const store = context.store(name)
  return (value, key, meta) => {
    context.step = step
    const id = keyText(key)
    const before = store.get(id) as Member | null
    const joined = value === null ? null : returned(group(value, key, meta), step)
    if (before === null && joined === null) return
    store.put(id, joined === null ? null : [joined, value])
    const stays = before !== null && joined !== null && keyText(before[0]) === keyText(joined)
    if (before !== null && !stays) forward([before[1], null], before[0], meta)
    if (joined !== null) forward([stays ? before[1] : null, value], joined, meta)
  }
}
