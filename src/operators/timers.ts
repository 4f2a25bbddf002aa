import { readTimePart, TIME_PART_LENGTH, timePart } from '../state/key-parts.ts'
import type { Store } from '../state/store.ts'
import type { Agenda } from './agenda.ts'
import type { Context } from './context.ts'
import type { Trace } from './trace.ts'

export interface Timer<Payload> {
  due: number
  id: string
  payload: Payload
}

/** Durable timers in an ordered store of the same name. Those of one time fire in the order of their ids. */
export class Timers<Payload = true> implements Agenda<Timer<Payload>> {
  readonly name: string
  readonly clock: Agenda['clock']
  readonly fire: (timer: Timer<Payload>, trace: Trace) => void
  notBefore = -Infinity
  readonly #store: Store
  #first: string | undefined

  constructor(context: Context, name: string, clock: Agenda['clock'], fire: Timers<Payload>['fire']) {
    this.name = name
    this.clock = clock
    this.fire = fire
    this.#store = context.store(name)
    context.schedule(this)
  }

  /** Replaces a timer of the same time and id. The payload is not `null`. */
  set(due: number, id: string, payload: Payload): void {
    this.#store.put(timePart(due) + id, payload)
    if (due < this.notBefore) this.notBefore = due
  }

  cancel(due: number, id: string): void {
    this.#store.put(timePart(due) + id, null)
  }

  refresh(): void {
    const from = this.notBefore > Number.MIN_SAFE_INTEGER ? timePart(this.notBefore) : ''
    this.#first = this.#store.firstKey(from, undefined)
    this.notBefore = this.#first === undefined ? Infinity : readTimePart(this.#first, 0)
  }

  take(): Timer<Payload> {
    const key = this.#first!
    const payload = this.#store.get(key) as Payload
    this.#store.put(key, null)
    return { due: readTimePart(key, 0), id: key.slice(TIME_PART_LENGTH), payload }
  }
}
