import type { Stored } from '../dsl/stored.ts'
import { keyOf } from '../state/key-of.ts'
import type { Store } from '../state/store.ts'
import type { Context, Forward } from './context.ts'
import { Timers } from './timers.ts'
import type { Trace } from './trace.ts'

/** A step's store, with its time to live. Keys come from `keyText`. */
export interface KeyedValues {
  store: Store
  /** `null` deletes. */
  put(id: string, value: unknown, meta: Trace): void
}

/** `expired` gets a tombstone for each key that has outlived its time. */
export function keyedValues({ name, ttlMs, time }: Stored, context: Context, expired: Forward): KeyedValues {
  const store = context.store(name)
  if (ttlMs === undefined) return { store, put: (id, value) => store.put(id, value) }
  // An update leaves its key's timer alone, which is set again if it turns out to be early.
  const timers: Timers = new Timers(
    context,
    `${name}:expiry`,
    time!.waits ? 'idle' : 'event',
    ({ due, id }, trace) => {
      context.step = `expiry of ${name}`
      const expiresAt = store.timeOf(id) + ttlMs
      if (expiresAt > due) timers.set(expiresAt, id, true)
      else if (expiresAt > -Infinity) {
        store.put(id, null)
        expired(null, keyOf(id), trace)
      }
    },
  )
  const put: KeyedValues['put'] = (id, value, { time, seen }) => {
    const before = store.timeOf(id)
    const stamp = Math.max(before, time, seen)
    store.put(id, value, stamp)
    // A key that has outlived its time has lost its timer, which threw.
    if (before + ttlMs <= seen && value !== null) timers.set(stamp + ttlMs, id, true)
  }
  return { store, put }
}
