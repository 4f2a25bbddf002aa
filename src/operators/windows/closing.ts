import type { WindowStep } from '../../dsl/window-step.ts'
import { readKeyPart, readTimePart } from '../../state/key-parts.ts'
import { NO_TIME, type Store } from '../../state/store.ts'
import type { Context } from '../context.ts'
import { Horizon } from './horizon.ts'
import type { Final, Results } from './results.ts'
import { Sweep } from './sweep.ts'

export interface ClosingRules {
  /** For how long after it closes a window can still bear on a record that is not late. */
  keepMs: number
  endOf(entry: string, stamp: number): number
}

/**
 * Closes and then evicts the windows of a store that is in order of key and start, as sliding windows and
 * sessions need it. An entry's stamp is the time of its latest record.
 */
export class Closing {
  readonly horizon: Horizon
  readonly #store: Store
  readonly #rules: ClosingRules
  readonly #hasFinals: boolean
  readonly #open: Sweep<Final | null>
  readonly #closed: Sweep<null>

  constructor(node: WindowStep, context: Context, results: Results, rules: ClosingRules) {
    const { name, closesAfterMs } = node
    const evictedAfterMs = closesAfterMs + rules.keepMs
    this.horizon = new Horizon(node, context)
    this.#store = context.store(name)
    this.#rules = rules
    this.#hasFinals = results.hasFinals
    // With no finals, there is nothing to do until a window can be evicted.
    this.#open = new Sweep(context, `${name}:open`, {
      clock: results.hasFinals ? 'idle' : 'event',
      afterMs: results.hasFinals ? closesAfterMs : evictedAfterMs,
      take: (end, entry) => this.#close(end, entry),
      fire: results.final,
    })
    this.#closed = new Sweep(context, `${name}:closed`, {
      clock: 'event',
      afterMs: evictedAfterMs,
      take: (end, entry) => this.#evict(end, entry),
      fire() {},
    })
  }

  /** Call it for each new entry. Its timer stays if it grows or goes, and is put right when it fires. */
  opened(entry: string, end: number): void {
    this.#open.add(end, entry)
  }

  #close(expectedEnd: number, entry: string): Final | null {
    const time = this.#store.timeOf(entry)
    if (time === NO_TIME) return null
    const end = this.#rules.endOf(entry, time)
    if (end > expectedEnd) this.#open.add(end, entry)
    if (end !== expectedEnd) return null
    if (!this.#hasFinals) return this.#evict(end, entry)
    this.horizon.closeThrough(end)
    this.#closed.add(end, entry)
    const value = this.#store.get(entry)
    if (value === undefined) return null
    const part = readKeyPart(entry, 0)
    return { key: part.key, start: readTimePart(entry, part.end), end, value, time }
  }

  #evict(end: number, entry: string): null {
    this.horizon.closeThrough(end + this.#rules.keepMs)
    this.#store.put(entry, null)
    return null
  }
}
