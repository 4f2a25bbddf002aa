import type { SinkStep } from '../dsl/sinks.ts'
import type { Ledger } from './ports/ledger.ts'

const IDLE_MS = 30_000
/** Short enough to keep up with the fastest sink. */
const BUSY_MS = 5

/** Removes old entries from the topology's dedup logs, one small step of each at a time. */
export class Trimmer {
  pauseMs = BUSY_MS
  readonly #ledger: Pick<Ledger, 'trimOnce'>
  /** By name. Of steps that share a log, the one that keeps longest decides. */
  readonly #keepMs = new Map<string, number>()

  constructor(ledger: Pick<Ledger, 'trimOnce'>, sinks: SinkStep[]) {
    this.#ledger = ledger
    for (const { name, keepMs } of sinks.flatMap(({ once }) => once ?? []))
      this.#keepMs.set(name, Math.max(keepMs, this.#keepMs.get(name) ?? 0))
  }

  get hasLogs(): boolean {
    return this.#keepMs.size > 0
  }

  async trim(): Promise<void> {
    this.pauseMs = IDLE_MS
    let hasMore = false
    for (const [name, keepMs] of this.#keepMs) if (await this.#ledger.trimOnce(name, keepMs)) hasMore = true
    if (hasMore) this.pauseMs = BUSY_MS
  }
}
