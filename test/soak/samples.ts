import { Usage } from '../../bench/usage.ts'
import type { Rig } from './rig.ts'

const MB = 1024 * 1024
const OWN_TABLES = `select sum(pg_total_relation_size(oid))::float as bytes from pg_class
  where relkind = 'r' and relnamespace = 'millrace'::regnamespace`

/** Sizes are in megabytes. */
export interface Sample {
  records: number
  /** The anonymous memory of the worker that is never ended. */
  oldestWorker: number
  largestWorker: number
  /** With indexes and dead rows. */
  ownTables: number
}

/** Rejects while Postgres is down. */
export async function takeSample({ job, seats }: Rig): Promise<Sample> {
  const [tables] = await job.query<{ bytes: number }>(OWN_TABLES)
  const memory = seats.map(({ worker }) => {
    const usage = new Usage(worker.pid)
    usage.sample()
    return usage.peakBytes / MB
  })
  return {
    records: job.traffic.confirmed,
    oldestWorker: memory[0]!,
    largestWorker: Math.max(...memory),
    ownTables: tables!.bytes / MB,
  }
}

export function peaks(samples: Sample[]): Sample {
  const peak = (name: keyof Sample): number => Math.max(...samples.map((sample) => sample[name]))
  return {
    records: peak('records'),
    oldestWorker: peak('oldestWorker'),
    largestWorker: peak('largestWorker'),
    ownTables: peak('ownTables'),
  }
}

/** Load and live state are the same all along, so the second half of a run may need little more than the first. */
export function brokenBounds(samples: Sample[]): string[] {
  if (samples.length < 4) return ['there are too few samples to judge growth']
  const middle = Math.ceil(samples.length / 2)
  const [early, late] = [peaks(samples.slice(0, middle)), peaks(samples.slice(middle))]
  const bounds = [
    ['a worker', peaks(samples).largestWorker, 400],
    ['the oldest worker', late.oldestWorker, 1.25 * early.oldestWorker + 32],
    ["Millrace's tables", late.ownTables, 1.5 * early.ownTables + 8],
  ] as const
  return bounds
    .filter(([, size, limit]) => size > limit)
    .map(
      ([what, size, limit]) =>
        `${what} reached ${size.toFixed(0)} MB, over the bound of ${limit.toFixed(0)} MB`,
    )
}
