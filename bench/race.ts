import { eventually } from '../test/support/eventually.ts'
import { type Backlog, type BacklogShape, warmUp, withBacklog } from './backlog.ts'
import { COMMIT_AGE_MS, type Drained, drain } from './drain.ts'
import type { Job } from './job.ts'
import { startMillrace } from './millrace-side.ts'
import type { Options } from './options.ts'
import type { Recount } from './order-writer.ts'
import { fixed, megabytes, printTable, progress, short } from './report.ts'
import { type Servers, TOPIC } from './servers.ts'
import { SIDE_NAMES, type Side } from './sides.ts'
import { prepareStreams, startStreams } from './streams-side.ts'
import { Trial } from './trial.ts'

const SETTLE_MS = 30_000

/**
 * Works off a backlog on each side, `workers` Millrace workers against as many stream threads, and prints the
 * figures. Both must end on the job's recount, or if it has none, on the same result.
 */
export async function race(options: Options, job: Job, shape: BacklogShape, workers = 1): Promise<void> {
  await withBacklog(options, shape, async (servers, backlog) => {
    await job.prepare?.(servers.kafka.brokers, shape)
    const recount = job.recount?.(backlog)
    const check = recount
      ? 'Results equal the recount'
      : options.sides.length > 1
        ? 'Both sides have the same result'
        : 'Unchecked'
    const course = { topic: TOPIC, ends: backlog.ends, expected: recount }
    const { results, expected } = await runSides(servers, options, job, course, workers)
    const size = `${short(shape.records)} records, ${short(shape.keys)} keys (${short(expected.rows)} rows)`
    const scale = workers === 1 ? 'one worker or stream thread' : `${workers} workers or stream threads`
    printTable(`${job.title}: ${size}, ${scale}. ${check}.`, rows(results))
  })
}

/** What each side must read, and the result that it must end on, if that is known beforehand. */
export interface Course extends Pick<Backlog, 'ends'> {
  topic: string
  expected?: Recount
}

/** Measures the job on one side after the other. Throws unless they end on the same, expected result. */
export async function runSides(
  servers: Servers,
  options: Options,
  job: Job,
  course: Course,
  workers = 1,
): Promise<{ results: Map<Side, Drained>; expected: Recount }> {
  const results = new Map<Side, Drained>()
  let { expected } = course
  // Millrace goes first, as it alone says when it has finished.
  for (const side of options.sides.toSorted()) {
    progress(`Running ${SIDE_NAMES[side]}`)
    await warmUp(servers, course.topic)
    await using trial = await Trial.start(servers, options, { job, partitions: course.ends.length })
    results.set(
      side,
      await { millrace: onMillrace, streams: onStreams }[side](trial, course, workers, expected),
    )
    if (!expected) expected = await trial.digest()
    else if (side === 'millrace') await trial.verify(expected)
  }
  return { results, expected: expected! }
}

/** Runs Millrace until it has caught up and exited. */
export async function onMillrace(
  trial: Trial,
  backlog: Pick<Backlog, 'ends'>,
  workers: number,
): Promise<Drained> {
  const worker = startMillrace(trial, [
    '--until-caught-up',
    ...(workers > 1 ? ['--workers', `${workers}`] : []),
  ])
  const drained = await drain(trial, worker, backlog, trial.job.defersWork)
  await worker.exited
  return drained
}

async function onStreams(
  trial: Trial,
  backlog: Pick<Backlog, 'ends'>,
  threads: number,
  expected?: Recount,
): Promise<Drained> {
  await prepareStreams(trial)
  const config = {
    'commit.interval.ms': trial.job.commitAgeMs ?? COMMIT_AGE_MS,
    'producer.transaction.timeout.ms': 60_000,
    ...trial.job.streamsConfig,
  }
  const store = trial.job.streamsStore ?? 'memory'
  const worker = await startStreams(trial, { threads, sinks: threads, store, config })
  const drained = await drain(trial, worker, backlog)
  // Behind a repartition, other rows may come after the last marker.
  if (expected) await eventually(() => trial.verify(expected), { timeoutMs: SETTLE_MS, intervalMs: 1000 })
  await worker.stop()
  return drained
}

function rows(results: Map<Side, Drained>): Record<string, string>[] {
  const { millrace, streams } = Object.fromEntries(results)
  const columns: [
    name: string,
    figure: Exclude<keyof Drained, 'whole'>,
    format: (value: number) => string,
  ][] = [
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
