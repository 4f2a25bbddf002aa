import type { Clock } from '../../engine/ports/clock.ts'
import type { Call } from './call.ts'
import type { Lanes } from './lanes.ts'

/** One run of a task, as its step's pool sees it. */
export class Caller {
  readonly lanes: Lanes
  /** The pool's count of attempts when this one last had a turn. */
  servedAt = 0
  isClosed = false
  readonly #clock: Clock
  readonly #wake: () => void
  /** Each cancels a wait for a retry. */
  readonly #timers = new Set<() => void>()

  constructor(lanes: Lanes, clock: Clock, wake: () => void) {
    this.lanes = lanes
    this.#clock = clock
    this.#wake = wake
  }

  finish(call: Call, outcome: NonNullable<Call['outcome']>): void {
    call.outcome = outcome
    this.lanes.open(call)
    this.#wake()
  }

  retry(call: Call, afterMs: number, onDue: () => void): void {
    const cancel = this.#clock.after(Math.ceil(afterMs), () => {
      this.#timers.delete(cancel)
      this.lanes.retries.enqueue(call)
      onDue()
    })
    this.#timers.add(cancel)
  }

  close(): void {
    this.isClosed = true
    for (const cancel of this.#timers) cancel()
  }
}
