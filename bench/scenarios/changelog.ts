import { pack } from 'msgpackr'
import { query } from '../../test/support/query.ts'
import { withLiveInput } from '../live-input.ts'
import { startMillrace } from '../millrace-side.ts'
import type { Options } from '../options.ts'
import { fixed, megabytes, printTable, progress, short } from '../report.ts'
import { sum } from '../statistics.ts'

const ROUND_RECORDS = 500_000

const SIZES = `
  select
    (select sum(log_bytes + snapshot_bytes) from millrace.tasks)::float8 as uncompressed,
    ((select coalesce(sum(octet_length(changes)), 0) from millrace.changelog) +
     (select coalesce(sum(octet_length(entries)), 0) from millrace.snapshots))::float8 as stored,
    (pg_total_relation_size('millrace.changelog') + pg_total_relation_size('millrace.snapshots'))::float8 as files`

const MEASURES = {
  uncompressed: 'log and snapshots, uncompressed',
  stored: 'as stored',
  files: 'table files, with rows that await vacuum',
}

type Sizes = Record<keyof typeof MEASURES, number>

/** The changelog's size under many updates to few keys. They arrive live, which makes the most commits. */
export async function changelog(options: Options): Promise<void> {
  const records = options.records ?? 50_000_000
  for (const keys of options.keys ?? [10_000]) {
    const { samples, live } = await withLiveInput(options, { keys }, async (trial, writer) => {
      progress(`Sending ${short(records)} updates to ${short(keys)} keys`)
      startMillrace(trial)
      const samples: Sizes[] = []
      for (let left = records; left > 0; left -= ROUND_RECORDS) {
        await trial.reach(await writer.uniform(Math.min(left, ROUND_RECORDS)))
        samples.push(...(await query<Sizes>(trial.url, SIZES)))
      }
      return { samples, live: await liveBytes(trial.url) }
    })
    const rows = (Object.keys(MEASURES) as (keyof Sizes)[]).map((measure) => {
      const end = samples.at(-1)![measure]
      const peak = Math.max(...samples.map((sample) => sample[measure]))
      return {
        '': MEASURES[measure],
        'end MB': megabytes(end, 2),
        'peak MB': megabytes(peak, 2),
        'peak / live': fixed(peak / live, 1),
      }
    })
    const load = `${short(records)} updates, ${short(keys)} keys, ${megabytes(live, 2)} MB of live state`
    printTable(`Changelog: ${load}. Results equal the recount.`, rows)
  }
}

/** The bytes of every key and of its total as MessagePack. */
async function liveBytes(url: string): Promise<number> {
  const rows = await query(
    url,
    'select customer_id as key, orders::float8, cents::float8 from customer_totals',
  )
  return sum(rows.map(({ key, ...total }) => Buffer.byteLength(key) + pack(total).length))
}
