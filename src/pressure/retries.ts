import { backoffMs } from './backoff.ts'
import type { PressureSettings } from './settings.ts'
import { TokenBucket } from './token-bucket.ts'

/** How many times as long a backoff is while the sink is strained. */
const STRAINED_FACTOR = 4

/** When a worker's tasks may try again. While the sink is down none may, and one probe stands in for them. */
export class Retries {
  /** How often in a row the sink could not be reached. */
  failures = 0
  isStrained = false
  readonly #downAt: number
  readonly #budget: TokenBucket
  #lastError: unknown

  constructor({ retryBudget, sinkFailures }: Pick<PressureSettings, 'retryBudget' | 'sinkFailures'>) {
    this.#downAt = sinkFailures
    this.#budget = new TokenBucket(retryBudget, retryBudget)
  }

  get isSinkDown(): boolean {
    return this.failures >= this.#downAt
  }

  /** One error counts once, however many tasks it ends. */
  unreachable(error: unknown): void {
    if (error !== this.#lastError) this.failures++
    this.#lastError = error
  }

  reached(): void {
    this.failures = 0
  }

  backoffMs(failures: number, chance: number): number {
    return backoffMs(failures, chance) * (this.isStrained ? STRAINED_FACTOR : 1)
  }

  /** How long it is until the budget has a retry that nobody waits for. */
  msUntilSpare(now: number): number {
    return this.#budget.msUntil(now, 1)
  }

  /** Draws one retry from the budget, and gives the time until its turn. Turns come in the order of asking. */
  draw(now: number): number {
    const waitMs = this.#budget.msUntil(now, 1)
    this.#budget.take(1)
    return waitMs
  }
}
