import type { Job } from '../job.ts'
import type { Options } from '../options.ts'
import { race } from '../race.ts'

/** Works off a backlog with a job whose every record goes through the outbox. */
export async function output(options: Options, job: Job): Promise<void> {
  for (const keys of options.keys ?? [100_000])
    await race(options, job, { keys, records: options.records ?? 10_000_000 })
}
