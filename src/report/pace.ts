import type { Meter } from '../engine/figures/meter.ts'
import type { Rates, WorkerReport } from './report.ts'

/** Rates cover this many looks, since a task that is behind commits only every few seconds. */
const LOOKS = 3
export const SOURCE_ACCOUNT = 'source '

interface Totals extends Record<keyof Rates, Map<string, number>> {
  at: number
  processingMs: number
}

/** Turns a meter's totals into rates over the last few looks. */
export class Pace {
  latest: Pick<WorkerReport, 'rates' | 'busy' | 'commitMs'> = {
    rates: { arrived: {}, committed: {}, written: {}, published: {} },
    busy: 0,
    commitMs: null,
  }
  readonly #meter: Meter
  readonly #earlier: Totals[]

  constructor(meter: Meter, now: number) {
    this.#meter = meter
    this.#earlier = [this.#totals(now)]
  }

  look(now: number): void {
    const first = this.#earlier[0]!
    const last = this.#totals(now)
    if (this.#earlier.push(last) > LOOKS) this.#earlier.shift()
    const ms = Math.max(1, now - first.at)
    const rateOf = (what: keyof Rates): Record<string, number> =>
      Object.fromEntries(
        Array.from(last[what], ([name, total]) => {
          return [name, rounded((1000 * (total - (first[what].get(name) ?? 0))) / ms)] as const
        }).filter(([, rate]) => rate > 0),
      )
    const { count, totalMs, longestMs } = this.#meter.takeCommits()
    this.latest = {
      rates: {
        arrived: rateOf('arrived'),
        committed: rateOf('committed'),
        written: rateOf('written'),
        published: rateOf('published'),
      },
      busy: rounded(Math.min(1, (last.processingMs - first.processingMs) / ms)),
      commitMs: count === 0 ? null : { mean: rounded(totalMs / count), longest: rounded(longestMs) },
    }
  }

  #totals(at: number): Totals {
    const { counts, accounts } = this.#meter
    const committed = new Map<string, number>()
    const written = new Map<string, number>()
    for (const [account, outcomes] of accounts) {
      if (account.startsWith(SOURCE_ACCOUNT))
        committed.set(account.slice(SOURCE_ACCOUNT.length), sum(outcomes))
      else written.set(account, outcomes.get('written') ?? 0)
    }
    return {
      at,
      arrived: new Map(counts.arrived),
      published: new Map(counts.published),
      committed,
      written,
      processingMs: sum(counts.processingMs),
    }
  }
}

function sum(counts: Map<string, number>): number {
  return counts.values().reduce((total, count) => total + count, 0)
}

function rounded(value: number): number {
  return Math.round(100 * value) / 100
}
