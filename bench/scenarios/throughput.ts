import { type Backlog, warmUp, withBacklog } from '../backlog.ts'
import { COMMIT_AGE_MS, type Drained, drain } from '../drain.ts'
import { startMillrace } from '../millrace-side.ts'
import type { Options } from '../options.ts'
import { fixed, megabytes, printTable, progress, short } from '../report.ts'
import { SIDE_NAMES, type Side } from '../sides.ts'
import { prepareStreams, startStreams } from '../streams-side.ts'
import { Trial } from '../trial.ts'

/** Enough for the faster side to make several commits once it is warm. */
function recordsFor(keys: number): number {
  if (keys <= 10_000) return 24_000_000
  return keys <= 100_000 ? 16_000_000 : 6_000_000
}

/** Works off a backlog on each side: `workers` Millrace workers against as many stream threads. */
export async function throughput(options: Options, workers: number): Promise<void> {
  for (const keys of options.keys ?? [10_000, 100_000, 2_000_000]) {
    const records = options.records ?? recordsFor(keys)
    await withBacklog(options, { keys, records }, async (servers, backlog) => {
      const results = new Map<Side, Drained>()
      for (const side of options.sides) {
        progress(`Running ${SIDE_NAMES[side]}`)
        await warmUp(servers)
        await using trial = await Trial.start(servers, options)
        results.set(side, await { millrace: onMillrace, streams: onStreams }[side](trial, backlog, workers))
        await trial.verify(backlog.recount)
      }
      const size = `${short(records)} records, ${short(keys)} keys (${short(backlog.recount.rows)} rows)`
      const scale = workers === 1 ? 'one worker or stream thread' : `${workers} workers or stream threads`
      printTable(`Throughput: ${size}, ${scale}. Results equal the recount.`, rows(results))
    })
  }
}

/** Runs Millrace until it has caught up and exited. */
export async function onMillrace(trial: Trial, backlog: Backlog, workers: number): Promise<Drained> {
  const worker = startMillrace(trial, [
    '--until-caught-up',
    ...(workers > 1 ? ['--workers', `${workers}`] : []),
  ])
  const drained = await drain(trial, worker, backlog)
  await worker.exited
  return drained
}

async function onStreams(trial: Trial, backlog: Backlog, threads: number): Promise<Drained> {
  await prepareStreams(trial)
  const config = { 'commit.interval.ms': COMMIT_AGE_MS, 'producer.transaction.timeout.ms': 60_000 }
  const worker = await startStreams(trial, { threads, sinks: threads, store: 'memory', config })
  const drained = await drain(trial, worker, backlog)
  await worker.stop()
  return drained
}

function rows(results: Map<Side, Drained>): Record<string, string>[] {
  const { millrace, streams } = Object.fromEntries(results)
  const columns: [name: string, figure: keyof Drained, format: (value: number) => string][] = [
    ['records/s', 'rate', fixed],
    ['CPU µs/record', 'program', (value) => fixed(value, 2)],
    ['in Postgres', 'postgres', (value) => fixed(value, 2)],
    ['in Kafka', 'kafka', (value) => fixed(value, 2)],
    ['peak MB', 'peakBytes', megabytes],
    ['start to end, s', 'seconds', (value) => fixed(value, 1)],
  ]
  const table = [...results].map(([side, result]) => [
    ['', SIDE_NAMES[side]],
    ...columns.map(([name, figure, format]) => [name, format(result[figure])]),
  ])
  if (millrace && streams) {
    const ratios = columns.map(([name, figure]) => [name, fixed(millrace[figure] / streams[figure], 2)])
    table.push([['', 'Millrace / Kafka Streams'], ...ratios])
  }
  return table.map(Object.fromEntries)
}
