import { deepStrictEqual } from 'node:assert'
import { produce } from '../../test/support/produce.ts'
import { query } from '../../test/support/query.ts'
import { withBacklog } from '../backlog.ts'
import { now } from '../clock.ts'
import { TOTALS } from '../jobs/totals.ts'
import { startMillrace } from '../millrace-side.ts'
import type { Options } from '../options.ts'
import { fixed, megabytes, printTable, short } from '../report.ts'
import { TOPIC } from '../servers.ts'
import { sum } from '../statistics.ts'
import { Trial } from '../trial.ts'
import { Usage } from '../usage.ts'

const JOB = { ...TOTALS, module: 'bench/topologies/timers.ts' }
const PROGRESS = `select (select sum((positions->'${TOPIC}'->>'offset')::int)::int from millrace.tasks) as read,
  (select coalesce(sum(count), 0)::int from millrace.accounts where outcome = 'written') as fired`

/** Sets one timer for each key, and then moves every partition's time past them all. */
export async function timers(options: Options): Promise<void> {
  for (const keys of options.keys ?? [1_000_000]) {
    await withBacklog(
      { ...options, keep: undefined },
      { keys, records: keys, everyKey: true },
      async (servers, { ends }) => {
        await using trial = await Trial.start(servers, options, { job: JOB })
        const progress = async () => (await query<{ read: number; fired: number }>(trial.url, PROGRESS))[0]!
        const usage = new Usage(startMillrace(trial).pid)
        await trial.until(async () => usage.sample() > 0 && (await progress()).read === sum(ends), 200)
        const settingBytes = usage.peakBytes
        usage.peakBytes = 0

        const later = ends.map((_, partition) => ({
          partition,
          key: 'later',
          value: '',
          timestamp: Date.UTC(2025, 11, 2),
        }))
        await produce(servers.kafka.brokers, TOPIC, later)
        const steps = [{ at: now(), fired: 0 }]
        await trial.until(async () => {
          usage.sample()
          const { fired } = await progress()
          if (fired > steps.at(-1)!.fired) steps.push({ at: now(), fired })
          return fired >= keys
        }, 100)
        const counts = 'select count(*)::int, count(distinct customer_id)::int as keys from fired'
        deepStrictEqual(await query(trial.url, counts), [{ count: keys, keys }])
        printTable(`Timers: ${short(keys)} due at once. Each fired once.`, [
          {
            seconds: fixed((steps.at(-1)!.at - steps[0]!.at) / 1000, 1),
            'commits seen': fixed(steps.length - 1),
            'longest pause, s': fixed(
              Math.max(...steps.slice(1).map(({ at }, i) => at - steps[i]!.at)) / 1000,
              2,
            ),
            'peak MB, setting': megabytes(settingBytes),
            'peak MB, firing': megabytes(usage.peakBytes),
          },
        ])
      },
    )
  }
}
