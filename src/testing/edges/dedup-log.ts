import type { Clock } from '../../engine/ports/clock.ts'
import { keyText } from '../../state/key.ts'

/** A row's claim to be the first with its id. */
export interface OnceId {
  name: string
  id: string
  keepMs: number
}

/** The ids that sinks with `once` have written. Each is forgotten at the first moment that Postgres might. */
export class DedupLog {
  readonly #clock: Clock
  readonly #seenAt = new Map<string, number>()

  constructor(clock: Clock) {
    this.#clock = clock
  }

  /** Returns whether the id is new, and notes it. */
  admit({ name, id, keepMs }: OnceId): boolean {
    const key = keyText([name, id])
    const seenAt = this.#seenAt.get(key)
    if (seenAt !== undefined && this.#clock.now() - seenAt <= keepMs) return false
    this.#seenAt.set(key, this.#clock.now())
    return true
  }
}
