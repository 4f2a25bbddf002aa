import { readTimePart, TIME_PART_LENGTH, timePart } from '../../state/key-parts.ts'
import type { Store } from '../../state/store.ts'

const AFTER_ALL = timePart(Infinity)

/** The start of a sliding window or a session, whose store key is its key's part and then that time. */
export function startOf(entry: string): number {
  return readTimePart(entry, entry.length - TIME_PART_LENGTH)
}

/**
 * The last of a key's entries that starts at or before `time`. It looks at the key's very last one first: the
 * store remembers that range, where one that ends later with each record would go to the disk each time.
 */
export function lastEntry(store: Store, prefix: string, time: number): string | undefined {
  const last = store.lastKey(prefix, prefix + AFTER_ALL)
  return last === undefined || startOf(last) <= time
    ? last
    : store.lastKey(prefix, prefix + timePart(time + 1))
}
