import { afterPrefix, keyPart, readTimePart, timePart } from '../state/key-parts.ts'
import { NO_TIME, type Store } from '../state/store.ts'
import type { Context } from './context.ts'
import { Sweep } from './windows/sweep.ts'

// `<name>` has each key's latest version, as a plain table has, with its time as the stamp. `<name>:history` has
// the earlier ones by key and time. A deletion is a version whose value is `undefined`.
/** In the history, where no key's part is like it. Its stamp is the time of the latest deletion of any key. */
const LAST_DELETION = '!'

/**
 * Reads a store that keeps each key's values by event time. Keys come from `keyText`. Answers follow from
 * `seen`, the unit's `meta.seen`, and never from how much has been pruned so far.
 */
export class Versions {
  /** The time from which the value that was last given is valid, or `NO_TIME`. */
  lastTime: number = NO_TIME
  protected readonly latest: Store
  protected readonly history: Store
  protected readonly historyMs: number

  constructor(context: Context, name: string, historyMs: number) {
    this.latest = context.store(name)
    this.history = context.store(`${name}:history`)
    this.historyMs = historyMs
  }

  /** The latest value, or `null`. */
  get(id: string): unknown {
    const value = this.latest.get(id)
    this.lastTime = this.latest.lastTime
    return value ?? null
  }

  /** The value at `time`: `null` if there was none, and `undefined` if the history does not reach back so far. */
  asOf(id: string, time: number, seen: number): unknown {
    const value = this.get(id)
    if (time < seen - this.historyMs && !this.isAfterAll(value, time)) return undefined
    if (this.lastTime <= time) return value
    const prefix = keyPart(id)
    const entry = this.history.lastKey(prefix, prefix + timePart(time + 1))
    this.lastTime = entry === undefined ? NO_TIME : readTimePart(entry, prefix.length)
    return entry === undefined ? null : (this.history.get(entry) ?? null)
  }

  /** Whether the key for which `get` has just given `value` is sure to have no version after `time`. */
  protected isAfterAll(value: unknown, time: number): boolean {
    return time >= (value === null ? this.history.timeOf(LAST_DELETION) : this.lastTime)
  }
}

/** The same with writes. It prunes a version once event time is `historyMs` past the next. */
export class VersionedStore extends Versions {
  readonly #pruning: Sweep<null>

  constructor(context: Context, name: string, historyMs: number) {
    super(context, name, historyMs)
    this.#pruning = new Sweep(context, `${name}:pruning`, {
      clock: 'event',
      afterMs: historyMs,
      take: (time, id) => this.#prune(id, time),
      fire() {},
    })
  }

  /** `null` deletes. A version that is `late` lies before the history, and is not stored. */
  put(id: string, value: unknown, time: number, seen: number): 'latest' | 'earlier' | 'late' {
    const { latest, history } = this
    const before = this.get(id)
    const beforeTime = this.lastTime
    if (time < seen - this.historyMs && !this.isAfterAll(before, time)) return 'late'
    if (value === null && time > history.timeOf(LAST_DELETION)) history.put(LAST_DELETION, true, time)
    if (time < beforeTime) {
      const prefix = keyPart(id)
      const next = history.firstKey(prefix + timePart(time + 1), afterPrefix(prefix))
      history.put(prefix + timePart(time), value ?? undefined)
      this.#pruning.add(next === undefined ? beforeTime : readTimePart(next, prefix.length), id)
      return 'earlier'
    }
    const supersedes = time > beforeTime && latest.has(id)
    latest.put(id, value ?? undefined, time)
    if (supersedes) history.put(keyPart(id) + timePart(beforeTime), before ?? undefined)
    if (supersedes || value === null) this.#pruning.add(time, id)
    return 'latest'
  }

  /** Drops what only a read before `time` could find. */
  #prune(id: string, time: number): null {
    const { latest, history } = this
    const prefix = keyPart(id)
    for (const entry of history.keys(prefix, prefix + timePart(time))) history.put(entry, null)
    if (latest.timeOf(id) === time && latest.get(id) === undefined) latest.put(id, null)
    return null
  }
}
