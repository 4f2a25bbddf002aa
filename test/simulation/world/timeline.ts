import { microtasksDone } from '../../../src/testing/microtasks.ts'

interface Event {
  at: number
  action: (() => void) | undefined
}

/** Simulated time. Events run one at a time, and every promise that one settles has run before the next. */
export class Timeline {
  /** Milliseconds since the start. Work that takes time moves it on, and events then run late. */
  now = 0
  events = 0
  /** Latest first. Events of one instant run in the order in which they were made. */
  readonly #pending: Event[] = []

  /** Returns a function that cancels the event. */
  after(ms: number, action: () => void): () => void {
    const event: Event = { at: this.now + Math.max(0, ms), action }
    const index = this.#pending.findLastIndex(({ at }) => at > event.at)
    this.#pending.splice(index + 1, 0, event)
    return () => {
      event.action = undefined
    }
  }

  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => this.after(ms, resolve))
  }

  /** Returns whether the condition came true within `ms`. */
  async runUntil(condition: () => boolean, ms: number): Promise<boolean> {
    const end = this.now + ms
    for (;;) {
      await microtasksDone()
      if (condition()) return true
      if ((this.#pending.at(-1)?.at ?? Infinity) > end) break
      const { at, action } = this.#pending.pop()!
      this.now = Math.max(this.now, at)
      this.events++
      action?.()
    }
    this.now = Math.max(this.now, end)
    return false
  }
}
