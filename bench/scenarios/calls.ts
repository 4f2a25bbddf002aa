import { deepStrictEqual, strictEqual } from 'node:assert'
import { setTimeout as sleep } from 'node:timers/promises'
import { startService } from '../../test/support/http-service.ts'
import { query } from '../../test/support/query.ts'
import { withBacklog } from '../backlog.ts'
import { TOTALS } from '../jobs/totals.ts'
import { startMillrace } from '../millrace-side.ts'
import type { Options } from '../options.ts'
import { fixed, printTable, short } from '../report.ts'
import { Trial } from '../trial.ts'

const CONCURRENCY = 256
const LATENCY_MS = 50
const JOB = { ...TOTALS, module: 'bench/topologies/scores.ts' }

/** The last four fifths leave out the opening of connections and the compiler's warming up. */
const WRITTEN = `select count(*)::integer as rows, sum(score)::float8 as sum,
    (count(*) / extract(epoch from max(written_at) - min(written_at)))::float8 as whole,
    (count(*) filter (where fifth > 1)
      / extract(epoch from max(written_at) - min(written_at) filter (where fifth > 1)))::float8 as steady
  from (select *, ntile(5) over (order by written_at) as fifth from scores) as scores`

/** Works off a backlog through `mapAsync`, with one HTTP call for each record to a service in this process. */
export async function calls(options: Options): Promise<void> {
  const [keys, records] = [options.keys?.[0] ?? 100_000, options.records ?? 100_000]
  const served = { calls: 0, sum: 0, open: 0, mostOpen: 0, ms: 0 }
  using service = await startService<{ cents: number }>(async ({ cents }) => {
    const start = performance.now()
    served.mostOpen = Math.max(served.mostOpen, ++served.open)
    await sleep(LATENCY_MS)
    served.open--
    served.calls++
    served.sum += cents
    served.ms += performance.now() - start
    return { body: { score: cents } }
  })
  await withBacklog(options, { keys, records }, async (servers, { ends }) => {
    await using trial = await Trial.start(servers, options, { job: JOB, pollMs: 1000 })
    const env = { SERVICE_URL: service.url, CONCURRENCY: `${CONCURRENCY}` }
    strictEqual(await startMillrace(trial, ['--until-caught-up'], 'state', env).exited, 0)
    const [written] = await query<Record<'rows' | 'sum' | 'whole' | 'steady', number>>(trial.url, WRITTEN)
    const { rows, sum, whole, steady } = written!
    const sent = ends.reduce((total, end) => total + end)
    deepStrictEqual([rows, served.calls, sum], [sent, sent, served.sum])
    const ideal = (1000 * CONCURRENCY) / LATENCY_MS
    const row = (name: string, rate: number) => ({
      '': name,
      'rows/s': fixed(rate),
      [`% of ${ideal}`]: fixed((100 * rate) / ideal, 1),
    })
    const title =
      `mapAsync: ${short(records)} records, ${short(keys)} keys, at most ${served.mostOpen} calls at once, ` +
      `each held for ${fixed(served.ms / served.calls, 1)} ms on average`
    printTable(title, [row('first row to last', whole), row('last four fifths', steady)])
  })
}
