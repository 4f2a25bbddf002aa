import { TOTALS } from '../jobs/totals.ts'
import type { Options } from '../options.ts'
import { race } from '../race.ts'

/** Enough for the faster side to make several commits once it is warm. */
function recordsFor(keys: number): number {
  if (keys <= 10_000) return 24_000_000
  return keys <= 100_000 ? 16_000_000 : 6_000_000
}

/** Works off a backlog on each side: `workers` Millrace workers against as many stream threads. */
export async function throughput(options: Options, workers: number): Promise<void> {
  for (const keys of options.keys ?? [10_000, 100_000, 2_000_000]) {
    const records = options.records ?? recordsFor(keys)
    await race(options, TOTALS, { keys, records }, workers)
  }
}
