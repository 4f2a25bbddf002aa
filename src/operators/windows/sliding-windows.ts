import type { WindowStep } from '../../dsl/window-step.ts'
import { keyPart, timePart } from '../../state/key-parts.ts'
import { NO_TIME } from '../../state/store.ts'
import type { Context, Forward } from '../context.ts'
import { folder } from '../fold.ts'
import { Closing } from './closing.ts'
import { lastEntry, startOf } from './entry.ts'
import type { Results } from './results.ts'

/**
 * Each record has a left window, which ends with it, and a right one, which starts just after it and exists once
 * it has a record. No record is stored: a new window has the same records as its neighbour, apart from the one
 * that makes it. So a record is in all of its windows or in none, and is late once its left window has closed.
 */
export function slidingWindows(
  node: WindowStep,
  sizeMs: number,
  context: Context,
  results: Results,
): Forward {
  const store = context.store(node.name)
  const fold = folder(node, store, results.step)
  const closing = new Closing(node, context, results, {
    keepMs: sizeMs,
    endOf: (entry) => startOf(entry) + sizeMs,
  })
  const totalOf = (entry: string): unknown => store.get(entry) ?? null

  return (value, key, meta) => {
    const { time } = meta
    const leftStart = time - sizeMs
    if (time < closing.horizon.openFrom(meta)) {
      return results.late(value, [{ key, start: leftStart, end: time }], 1, meta)
    }
    const prefix = keyPart(key)
    const write = (entry: string, total: unknown, latest: number): void => {
      const start = startOf(entry)
      if (!store.has(entry)) closing.opened(entry, start + sizeMs)
      // A window that its adder has emptied still marks where records are.
      store.put(entry, total ?? undefined, latest)
      results.update(total, { key, start, end: start + sizeMs }, latest, meta)
    }

    const [left, right] = [prefix + timePart(leftStart), prefix + timePart(time + 1)]
    const hasLeft = store.has(left)
    const last = lastEntry(store, prefix, time)
    const nearest = last !== undefined && last >= left ? last : undefined
    const needsRight = nearest !== undefined && store.timeOf(nearest) > time && !store.has(right)
    const later = needsRight ? { total: totalOf(nearest), latest: store.lastTime } : undefined
    const earlier = hasLeft ? left : store.lastKey(prefix + timePart(leftStart - sizeMs), left)
    const previousTime = earlier === undefined ? NO_TIME : store.timeOf(earlier)

    for (let entry = nearest; entry !== undefined; entry = store.lastKey(left, entry)) {
      const before = totalOf(entry)
      const latest = Math.max(store.lastTime, time)
      write(entry, fold(before, value, key, meta), latest)
    }
    if (previousTime < time && previousTime + 1 >= leftStart) {
      const entry = prefix + timePart(previousTime + 1)
      if (!store.has(entry)) write(entry, fold(null, value, key, meta), time)
    }
    if (!hasLeft)
      write(left, fold(previousTime >= leftStart ? totalOf(earlier!) : null, value, key, meta), time)
    if (later !== undefined) write(right, later.total, later.latest)
  }
}
