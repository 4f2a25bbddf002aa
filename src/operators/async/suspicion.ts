import type { Call } from './call.ts'

/** The chance that is accepted of taking a sound record for poison, where a service fails at random. */
const MISTAKE = 1e-6
/** How many successes the share of flaky calls is taken over. */
const MEMORY = 200
const MOST_FLAKY = 0.95

interface Success {
  began: number
  ended: number
}

/**
 * Tells a poison record from an outage, where the error does not say. A call is suspect only once it has a witness:
 * a call that began after it, and succeeded after it had failed. A service that is going down gives none.
 */
export class Suspicion {
  readonly #attempts: number
  /** Numbers the beginnings and ends of attempts, many of which share a millisecond. */
  #moment = 0
  #lastEnded: Success = { began: 0, ended: 0 }
  #lastBegun = this.#lastEnded
  /** Whether a call with no witness has failed since the last success, as at the start of an outage. */
  #isInDoubt = false
  #outageAt = 0
  #successes = 0
  /** The share of successes that had failed at first. */
  #flakiness = 0

  constructor(attempts: number) {
    this.#attempts = attempts
  }

  /** Gives the moment of the attempt. */
  began(call: Call): number {
    const moment = ++this.#moment
    call.firstBegan ||= moment
    if (call.failures > 0 && !this.#hasWitness(call)) {
      const shows = ({ began, ended }: Success): boolean =>
        began > call.firstBegan && ended > call.firstFailed
      call.witness = [this.#lastBegun, this.#lastEnded].find(shows)?.began ?? 0
      call.strikes = 0
    }
    return moment
  }

  succeeded(call: Call, began: number): void {
    this.#lastEnded = { began, ended: ++this.#moment }
    if (began > this.#lastBegun.began) this.#lastBegun = this.#lastEnded
    this.#isInDoubt = false
    this.#flakiness += (Number(call.failures > 0) - this.#flakiness) / Math.min(++this.#successes, MEMORY)
  }

  /** Returns whether the record is now taken for poison. */
  failed(call: Call, mayBePoison: boolean): boolean {
    call.firstFailed ||= ++this.#moment
    if (!this.#hasWitness(call)) this.#isInDoubt = true
    if (this.#isInDoubt || !mayBePoison) return false
    const byChance = Math.log(MISTAKE) / Math.log(Math.min(this.#flakiness, MOST_FLAKY))
    // The failure before the witness counts too.
    return ++call.strikes + 1 >= Math.max(this.#attempts, byChance)
  }

  /** What has succeeded until now says nothing of later failures. */
  outage(): void {
    this.#outageAt = this.#moment
  }

  #hasWitness({ witness }: Call): boolean {
    return witness > this.#outageAt
  }
}
