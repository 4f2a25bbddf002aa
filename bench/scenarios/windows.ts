import type { Job } from '../job.ts'
import type { Options } from '../options.ts'
import { race } from '../race.ts'

/** An hour of event time has about 380,000 orders. */
export async function windows(options: Options, job: Job, records: number): Promise<void> {
  for (const keys of options.keys ?? [10_000])
    await race(options, job, { keys, records: options.records ?? records })
}
