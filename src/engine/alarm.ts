import type { Clock } from './ports/clock.ts'

/** A sleep that can be cut short, for one sleeper. A ring while nobody sleeps cuts the next sleep short. */
export class Alarm {
  readonly #clock: Clock
  #rung = false
  #wake: (() => void) | undefined

  constructor(clock: Clock) {
    this.#clock = clock
  }

  ring(): void {
    this.#rung = true
    this.#wake?.()
  }

  async sleep(ms: number): Promise<void> {
    if (!this.#rung) {
      const { promise, resolve } = Promise.withResolvers<void>()
      this.#wake = resolve
      const cancel = ms === Infinity ? undefined : this.#clock.after(ms, resolve)
      await promise
      cancel?.()
      this.#wake = undefined
    }
    this.#rung = false
  }
}
