import { TokenBucket } from './token-bucket.ts'

/** The time whose records may be taken at once, after a lull. */
const BURST_SECONDS = 0.1
/** Records are handed out in portions of at least this long, so that the loop sleeps between them. */
const PORTION_SECONDS = 0.01

/** One worker's part of a source's rate. Its tasks share it, so a hot partition may use what others leave. */
export class RateLimit {
  readonly #bucket = new TokenBucket(1, 1)
  #portion = 1

  set(now: number, perSecond: number): void {
    this.#portion = Math.max(1, perSecond * PORTION_SECONDS)
    this.#bucket.resize(now, perSecond, 1 + Math.max(1, perSecond * BURST_SECONDS))
  }

  /** How many records may be processed now. */
  allowance(now: number): number {
    const available = this.#bucket.available(now)
    return available < this.#portion ? 0 : Math.floor(available)
  }

  take(records: number): void {
    this.#bucket.take(records)
  }

  /** How long it is until there is an allowance. */
  waitMs(now: number): number {
    return this.#bucket.msUntil(now, this.#portion)
  }
}
