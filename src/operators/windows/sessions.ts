import type { WindowStep } from '../../dsl/window-step.ts'
import { keyPart, timePart } from '../../state/key-parts.ts'
import type { Context, Forward } from '../context.ts'
import { folder } from '../fold.ts'
import { returned } from '../result.ts'
import { Closing } from './closing.ts'
import { lastEntry, startOf } from './entry.ts'
import type { Results } from './results.ts'

interface Session {
  entry: string
  start: number
  end: number
}

/**
 * A key's sessions are always more than the gap apart, so a record touches at most two. To keep it so, a record
 * that touches a closed session is late, and so is one that might touch a session that has been evicted.
 * Whether eviction has really happened never matters, since behind a repartition that depends on commits.
 */
export function sessions(node: WindowStep, gapMs: number, context: Context, results: Results): Forward {
  const store = context.store(node.name)
  const fold = folder(node, store, results.step)
  const closing = new Closing(node, context, results, { keepMs: gapMs, endOf: (_, stamp) => stamp })

  /** The entry's session, unless a record at `time` is too long after it. */
  const touching = (entry: string | undefined, time: number): Session | undefined => {
    if (entry === undefined) return undefined
    const end = store.timeOf(entry)
    return end + gapMs < time ? undefined : { entry, start: startOf(entry), end }
  }

  return (value, key, meta) => {
    const { time } = meta
    const prefix = keyPart(key)
    const last = touching(lastEntry(store, prefix, time + gapMs), time)
    const previous =
      last !== undefined && last.start > time ? touching(store.lastKey(prefix, last.entry), time) : undefined
    const first = previous ?? last
    const openFrom = closing.horizon.openFrom(meta)
    const isInside = last !== undefined && last.start <= time && time <= last.end
    if ((time < openFrom && !isInside) || (first !== undefined && first.end < openFrom)) {
      return results.late(value, [{ key, start: time, end: time }], 1, meta)
    }

    const start = Math.min(time, first?.start ?? time)
    const end = Math.max(time, last?.end ?? time)
    let total = last === undefined ? null : store.get(last.entry)
    if (previous !== undefined) {
      total = returned(node.merge!(store.get(previous.entry), total, key, meta), results.step)
    }
    total = fold(total, value, key, meta)

    if (last !== undefined && last.start !== start) store.put(last.entry, null)
    const entry = start === first?.start ? first.entry : prefix + timePart(start)
    store.put(entry, total, end)
    if (start !== first?.start) closing.opened(entry, end)

    if (start !== end) {
      if (previous !== undefined)
        results.update(null, { key, start: previous.start, end: previous.end }, previous.end, meta)
      if (last !== undefined) results.update(null, { key, start: last.start, end: last.end }, last.end, meta)
    }
    results.update(total, { key, start, end }, end, meta)
  }
}
