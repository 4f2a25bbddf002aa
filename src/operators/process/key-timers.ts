import type { TimerClock } from '../../dsl/process/processor.ts'
import { keyPart, readKeyPart } from '../../state/key-parts.ts'
import type { Store } from '../../state/store.ts'
import type { Context } from '../context.ts'
import { type Timer, Timers } from '../timers.ts'
import type { Trace } from '../trace.ts'

type Fire = (id: string, key: unknown, trace: Trace) => void

/** A processor's timers, of which a key has at most one with each id. */
export class KeyTimers {
  /** By key and id: whether the timer is on the wall clock, stamped with its time. */
  readonly #pending: Store
  readonly #timers: Record<TimerClock, Timers>

  constructor(context: Context, name: string, fire: Fire) {
    this.#pending = context.store(`${name}::ids`)
    const onDue = ({ due, id: entry }: Timer<true>, trace: Trace): void => {
      // A timer that is replayed may have been set anew since it threw.
      if (this.#pending.timeOf(entry) === due) this.#pending.put(entry, null)
      const { key, end } = readKeyPart(entry, 0)
      fire(entry.slice(end), key, trace)
    }
    this.#timers = {
      event: new Timers(context, `${name}::timers`, 'idle', onDue),
      wall: new Timers(context, `${name}::wall-timers`, 'wall', onDue),
    }
  }

  set(key: unknown, id: string, due: number, clock: TimerClock): void {
    const entry = keyPart(key) + id
    this.#cancel(entry)
    this.#timers[clock].set(due, entry, true)
    this.#pending.put(entry, clock === 'wall', due)
  }

  cancel(key: unknown, id: string): void {
    const entry = keyPart(key) + id
    if (this.#cancel(entry)) this.#pending.put(entry, null)
  }

  #cancel(entry: string): boolean {
    const isOnWall = this.#pending.get(entry)
    if (isOnWall !== null) this.#timers[isOnWall ? 'wall' : 'event'].cancel(this.#pending.lastTime, entry)
    return isOnWall !== null
  }
}
