/** Tokens that come at a steady rate, and keep up to a capacity. It starts full. */
export class TokenBucket {
  #perMs: number
  #capacity: number
  #tokens: number
  #at = 0

  constructor(perSecond: number, capacity: number) {
    this.#perMs = perSecond / 1000
    this.#tokens = this.#capacity = capacity
  }

  resize(now: number, perSecond: number, capacity: number): void {
    this.available(now)
    this.#perMs = perSecond / 1000
    this.#capacity = capacity
  }

  available(now: number): number {
    this.#tokens = Math.min(this.#capacity, this.#tokens + (now - this.#at) * this.#perMs)
    this.#at = now
    return this.#tokens
  }

  /** Takes tokens that may not have come yet, so that those who ask later wait longer. */
  take(count: number): void {
    this.#tokens -= count
  }

  /** How long it is until there are so many tokens. */
  msUntil(now: number, count: number): number {
    return Math.max(0, (count - this.available(now)) / this.#perMs)
  }
}
