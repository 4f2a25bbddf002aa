import type { Clock } from '../engine/ports/clock.ts'

/** A timer that goes further than this is set again on the way, since Node's hold less than 25 days. */
const LONGEST_MS = 2 ** 30

/** Wakes the loop when a task's next wall-clock item is due. */
export class Wakeup {
  readonly #clock: Clock
  readonly #wake: () => void
  #at = Infinity
  #cancel: (() => void) | undefined

  constructor(clock: Clock, wake: () => void) {
    this.#clock = clock
    this.#wake = wake
  }

  set(at: number): void {
    if (at === this.#at) return
    this.#cancel?.()
    this.#at = at
    if (at === Infinity) return
    this.#cancel = this.#clock.after(
      Math.min(Math.max(0, Math.ceil(at - this.#clock.now())), LONGEST_MS),
      () => {
        this.#at = Infinity
        this.#wake()
      },
    )
  }
}
