import { strictEqual } from 'node:assert'
import pg from 'pg'
import { query } from '../../test/support/query.ts'
import { type Backlog, warmUp, withBacklog } from '../backlog.ts'
import { LOOPS, type OrderRow, runLoop } from '../bare-loop.ts'
import type { Job } from '../job.ts'
import { startMillrace } from '../millrace-side.ts'
import type { Options } from '../options.ts'
import { fixed, printTable, progress, short } from '../report.ts'
import { sum } from '../statistics.ts'
import { tableResult } from '../table-result.ts'
import { Trial } from '../trial.ts'

type Kind = keyof typeof LOOPS

const COLUMNS = 'id uuid primary key, customer text, status text, cents bigint, version bigint'
const REJECTS_ONE_IN_100 = 'check (cents % 100 <> 7)'
const TRANSACTION_ROWS = [10_000, 100_000]

/** Writes rows whose keys all differ, beside the best bare loop, and then with 1% of them rejected. */
export async function sink(options: Options): Promise<void> {
  const records = options.records ?? 2_000_000
  await withBacklog(options, { keys: 100_000, records }, async (servers, backlog) => {
    const inTrial = async <Result>(
      columns: string,
      use: (trial: Trial) => Promise<Result>,
    ): Promise<Result> => {
      await using trial = await Trial.start(servers, options, { job: jobOf(columns) })
      return await use(trial)
    }
    const table = []
    for (const kind of ['upsert', 'append'] as const) {
      progress(`Running the ${kind}`)
      // The first run gives the loop its rows, and pays for the server's first use of its memory and log files.
      const bare = await inTrial(COLUMNS, async (trial) => {
        await onMillrace(trial, kind, backlog)
        return await bestLoop(trial.url, kind)
      })
      const measure = (trial: Trial): Promise<Run> => onMillrace(trial, kind, backlog)
      const { rate } = await inTrial(COLUMNS, measure)
      const rejecting = await inTrial(`${COLUMNS}, ${REJECTS_ONE_IN_100}`, measure)
      table.push({
        '': kind === 'upsert' ? 'versioned upsert' : kind,
        'Millrace, rows/s': fixed(rate),
        'bare pg, rows/s': `${fixed(bare.rate)} (${bare.name})`,
        'Millrace / bare': fixed(rate / bare.rate, 2),
        'with rejections, rows/s': `${fixed(rejecting.rate)} (${fixed(100 * rejecting.deadShare, 2)}% dead)`,
        'with / without': fixed(rejecting.rate / rate, 2),
      })
    }
    printTable(`Sink: ${short(records)} rows with distinct keys, into a table with a primary key.`, table)
  })
}

interface Run {
  rate: number
  deadShare: number
}

/** The rate is that from the first commit to the last, which leaves out the start of the process. */
async function onMillrace(trial: Trial, kind: Kind, { ends }: Backlog): Promise<Run> {
  await warmUp(trial.servers)
  process.env.SINK = kind
  const worker = startMillrace(trial, ['--until-caught-up'])
  await trial.reach(ends)
  await worker.exited
  const [counts] = await query<{ rows: number; dead: number }>(
    trial.url,
    'select count(*)::int as rows, (select count(*)::int from millrace.dead_letters) as dead from orders',
  )
  strictEqual(counts!.rows + counts!.dead, sum(ends))
  const [first, last] = [trial.observer.steps[0]!, trial.observer.steps.at(-1)!]
  const rate = (1000 * (sum(last.positions) - sum(first.positions))) / (last.at - first.at)
  return { rate, deadShare: counts!.dead / sum(ends) }
}

/** Writes the rows that Millrace has left in the table again, in each way. */
async function bestLoop(url: string, kind: Kind): Promise<{ name: string; rate: number }> {
  const client = new pg.Client(url)
  await client.connect()
  const text = 'select id, customer, status, cents::int, version::int from orders order by version'
  const { rows } = await client.query<OrderRow>({ text, rowMode: 'array' }).finally(() => client.end())
  let best = { name: '', rate: 0 }
  for (const [way, loop] of Object.entries(LOOPS[kind])) {
    for (const size of TRANSACTION_ROWS) {
      const rate = await runLoop(url, loop, rows, size)
      if (rate > best.rate) best = { name: `${way}, ${short(size)} a commit`, rate }
    }
  }
  return best
}

/** Its progress is read from the ledger, since a marker's row may be among the rejected. */
function jobOf(columns: string): Job {
  const table = tableResult({ name: 'orders', columns, positions: '' })
  const open: Job['result']['open'] = async (place, partitions) => {
    await (await table.open(place, partitions)).close()
    const client = new pg.Client(place.url)
    await client.connect()
    const positions = async (): Promise<number[]> => {
      const text =
        "select (positions->'orders'->>'offset')::int as offset from millrace.tasks order by partition"
      const { rows } = await client
        .query(text)
        .catch((error) => (error.code === '42P01' ? { rows: [] } : Promise.reject(error)))
      return Array.from({ length: partitions }, (_, partition) => rows[partition]?.offset ?? 0)
    }
    return { positions, close: () => client.end() }
  }
  return {
    title: 'rows',
    module: 'bench/topologies/order-rows.ts',
    javaClass: '',
    result: { ...table, open },
  }
}
