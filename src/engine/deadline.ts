import type { Clock } from './ports/clock.ts'

/** A moment after which nothing more is waited for. */
export class Deadline {
  readonly #clock: Clock
  readonly #at: number

  constructor(clock: Clock, ms: number) {
    this.#clock = clock
    this.#at = clock.now() + ms
  }

  get isPast(): boolean {
    return this.#clock.now() >= this.#at
  }

  /** The result of `work`, or nothing if the deadline or the end of `atMostMs` comes first. */
  async wait<T>(work: Promise<T>, atMostMs = Infinity): Promise<T | undefined> {
    const { promise, resolve } = Promise.withResolvers<undefined>()
    const ms = Math.max(0, Math.min(atMostMs, this.#at - this.#clock.now()))
    const cancel = this.#clock.after(ms, () => resolve(undefined))
    try {
      return await Promise.race([work, promise])
    } finally {
      cancel()
    }
  }

  sleep(ms: number): Promise<void> {
    return this.wait(new Promise<void>(() => {}), ms)
  }
}
