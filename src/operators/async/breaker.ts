import { backoffMs } from '../../pressure/backoff.ts'
import type { Failure } from './failure.ts'

/** So many different calls that fail in a row are an outage. It takes fewer if the service asks for a wait. */
export const DOWN_AT = 16
const ASKED_DOWN_AT = 3
/** The whole step waits no longer than this, whatever one call was told. */
const LONGEST_HOLD_MS = 5 * 60_000
/** A success wins back at least this much of a call, so the limit settles where about one in 50 is turned away. */
const LEAST_GAIN = 0.02

/** How many calls a service can take from this worker. While it is down, that is one probe at a time. */
export class Breaker {
  isDown = false
  /** No call starts before this. */
  holdsUntil = 0
  /** Retries too. */
  failuresInRow = 0
  readonly #most: number
  #limit: number
  /** Only first failures count here and against the limit, so that a stuck key slows no other. */
  #callsInRow = 0
  #probes = 0
  /** After an outage the limit doubles with each round of calls, until it meets an overload. */
  #isRamping = false

  constructor(concurrency: number) {
    this.#most = this.#limit = concurrency
  }

  get limit(): number {
    return Math.ceil(this.#limit)
  }

  /** For any answer that shows the service to be up. */
  succeeded(): void {
    this.#isRamping ||= this.isDown
    this.isDown = false
    this.#callsInRow = this.failuresInRow = this.#probes = 0
    const gain = this.#isRamping ? 1 : Math.max(LEAST_GAIN, 1 / this.#limit)
    this.#limit = Math.min(this.#most, this.#limit + gain)
  }

  failed({ isOverload, waitMs }: Failure, isFirst: boolean, now: number, chance: number): void {
    this.failuresInRow++
    if (isFirst) this.#callsInRow++
    if (isFirst && isOverload) {
      this.#limit = Math.max(1, this.#limit - 1)
      this.#isRamping = false
    }
    this.isDown ||= isFirst && this.#callsInRow >= (waitMs === undefined ? DOWN_AT : ASKED_DOWN_AT)
    if (!this.isDown) return
    this.#limit = 1
    const holdMs = Math.max(Math.min(waitMs ?? 0, LONGEST_HOLD_MS), backoffMs(++this.#probes, chance))
    this.holdsUntil = Math.max(this.holdsUntil, now + holdMs)
  }
}
