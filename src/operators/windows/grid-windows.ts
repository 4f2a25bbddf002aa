import type { Windowed } from '../../dsl/window-kinds.ts'
import type { WindowStep } from '../../dsl/window-step.ts'
import { keyText } from '../../state/key.ts'
import { keyOf, timePart } from '../../state/key-parts.ts'
import type { Context, Forward } from '../context.ts'
import { folder } from '../fold.ts'
import type { Grid } from './grid.ts'
import { Horizon } from './horizon.ts'
import type { Final, Results } from './results.ts'
import { Sweep } from './sweep.ts'

/** A power of two. */
const RECENT_WINDOWS = 16

/** Tumbling, hopping and calendar windows. The store is in order of their ends, so it is its own list of timers. */
export function gridWindows(node: WindowStep, grid: Grid, context: Context, results: Results): Forward {
  const store = context.store(node.name)
  const fold = folder(node, store, results.step)
  const horizon = new Horizon(node, context)
  const sweep = new Sweep<Final | null>(context, node.name, {
    clock: results.hasFinals ? 'idle' : 'event',
    afterMs: node.closesAfterMs,
    take(end, id, value, time) {
      horizon.closeThrough(end)
      if (!results.hasFinals) return null
      return { key: keyOf(id), start: grid.startOf(grid.firstAt(end - 1)), end, value, time }
    },
    fire: results.final,
  })
  // Any other step could change the key's object on its way, and the sink would take it for the old one.
  const onlyUpserts = node.next.every(({ kind }) => kind === 'upsert')
  const recent = Array.from({ length: RECENT_WINDOWS }, () => ({ window: Number.NaN, prefix: '' }))
  const prefixOf = (window: number): string => {
    const slot = recent[window & (RECENT_WINDOWS - 1)]!
    if (slot.window !== window) Object.assign(slot, { window, prefix: timePart(grid.endOf(window)) })
    return slot.prefix
  }

  return (value, key, meta) => {
    const id = keyText(key)
    const openFrom = horizon.openFrom(meta)
    const last = grid.lastAt(meta.time)
    let window = grid.firstAt(meta.time)
    if (grid.endOf(window) < openFrom) {
      const all = last - window + 1
      const missed: Windowed<unknown>[] = []
      for (; window <= last && grid.endOf(window) < openFrom; window++) {
        missed.push({ key, start: grid.startOf(window), end: grid.endOf(window) })
      }
      results.late(value, missed, all, meta)
    }
    for (; window <= last; window++) {
      const end = grid.endOf(window)
      const prefix = prefixOf(window)
      const before = store.get(id, prefix)
      const time = Math.max(store.lastTime, meta.time)
      const total = fold(before, value, key, meta)
      store.put(id, total, time, prefix)
      sweep.expect(end)
      const windowed = { key, start: grid.startOf(window), end }
      if (onlyUpserts) store.alias(windowed)
      results.update(total, windowed, time, meta)
    }
  }
}
