import type { Drained } from '../drain.ts'
import type { Job } from '../job.ts'
import type { Options } from '../options.ts'
import { type Course, runSides } from '../race.ts'
import { fixed, megabytes } from '../report.ts'
import type { Servers } from '../servers.ts'

/** A third of the usual, so that a few seconds give a rate. */
const COMMIT_AGE_MS = 1000

/** Races both sides on a topic that has been written, and gives their figures as cells of one row. */
export async function runCase(
  servers: Servers,
  options: Options,
  job: Job,
  course: Course,
): Promise<Record<string, string>> {
  const { results } = await runSides(servers, options, { ...job, commitAgeMs: COMMIT_AGE_MS }, course)
  const [millrace, streams] = [results.get('millrace'), results.get('streams')]
  const each = (figure: (result: Drained) => string): string =>
    Array.from(results.values(), figure).join(', ')
  return {
    ...(millrace && { Millrace: fixed(millrace.rate) }),
    ...(streams && { 'Kafka Streams': fixed(streams.rate) }),
    ...(millrace && streams && { ratio: fixed(millrace.rate / streams.rate, 2) }),
    'CPU µs/record': each(({ program }) => fixed(program, 2)),
    'in Postgres': each(({ postgres }) => fixed(postgres, 2)),
    'peak MB': each(({ peakBytes }) => megabytes(peakBytes)),
    'start to end, s': each(({ seconds }) => fixed(seconds, 1)),
  }
}
