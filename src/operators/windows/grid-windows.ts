import type { Windowed } from '../../dsl/window-kinds.ts'
import type { WindowStep } from '../../dsl/window-step.ts'
import { keyText } from '../../state/key.ts'
import { keyOf } from '../../state/key-parts.ts'
import type { Context, Forward } from '../context.ts'
import { folder } from '../fold.ts'
import type { Grid } from './grid.ts'
import { Horizon } from './horizon.ts'
import { RecentBounds } from './recent-bounds.ts'
import type { Final, Results } from './results.ts'
import { Sweep } from './sweep.ts'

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
  const bounds = new RecentBounds(grid, store)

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
      const { start, end, prefix } = bounds.of(window)
      const before = store.get(id, prefix)
      const time = Math.max(store.lastTime, meta.time)
      const total = fold(before, value, key, meta)
      store.put(id, total, time, prefix)
      sweep.expect(end)
      const windowed = { key, start, end }
      if (onlyUpserts) store.alias(windowed)
      results.update(total, windowed, time, meta)
    }
  }
}
