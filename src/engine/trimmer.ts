import type { SinkStep } from '../dsl/sinks.ts'
import type { Ledger } from './ports/ledger.ts'

const IDLE_MS = 30_000
/** Short enough to keep up with the fastest sink. */
const BUSY_MS = 5

/** Removes old entries from the topology's dedup logs, and dead letters if they expire, a small step at a time. */
export class Trimmer {
  pauseMs = BUSY_MS
  /** Each returns whether there may be more. */
  readonly #steps: (() => Promise<boolean>)[] = []

  constructor(
    ledger: Pick<Ledger, 'trimOnce' | 'expireDeadLetters'>,
    sinks: SinkStep[],
    deadLetterKeepMs?: number,
  ) {
    for (const [name, sharing] of Map.groupBy(
      sinks.flatMap(({ once }) => once ?? []),
      ({ name }) => name,
    )) {
      // Of steps that share a log, the one that keeps longest decides.
      this.#steps.push(() => ledger.trimOnce(name, Math.max(...sharing.map(({ keepMs }) => keepMs))))
    }
    if (deadLetterKeepMs !== undefined) this.#steps.push(() => ledger.expireDeadLetters(deadLetterKeepMs))
  }

  get hasWork(): boolean {
    return this.#steps.length > 0
  }

  async trim(): Promise<void> {
    this.pauseMs = IDLE_MS
    let hasMore = false
    for (const step of this.#steps) if (await step()) hasMore = true
    if (hasMore) this.pauseMs = BUSY_MS
  }
}
