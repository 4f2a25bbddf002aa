import type { Daemon } from '../test/support/daemon.ts'
import type { Backlog } from './backlog.ts'
import { now } from './clock.ts'
import { slope, sum } from './statistics.ts'
import type { Trial } from './trial.ts'
import { Usage } from './usage.ts'

/** The age at which both sides commit when they are behind. */
export const COMMIT_AGE_MS = 3000

export const WARM_UP_SHARE = 0.2
const MEMORY_SAMPLE_MS = 200

/** The state of a run when a commit became visible. CPU times are in milliseconds. */
export interface Reading {
  at: number
  records: number
  program: number
  postgres: number
  kafka: number
}

/** Records a second, and microseconds of CPU for each record. */
export interface Steady {
  rate: number
  program: number
  postgres: number
  kafka: number
}

export interface Drained extends Steady {
  /** From the start of the process until the last record was visible. */
  seconds: number
  peakBytes: number
  /** Over that time, so with start-up. */
  whole: Steady
}

/** Measures a worker that has just been started, until the whole backlog is visible in its result, or until it exits. */
export async function drain(
  trial: Trial,
  worker: Daemon,
  backlog: Pick<Backlog, 'ends'>,
  untilExit = false,
): Promise<Drained> {
  const startedAt = now()
  const program = new Usage(worker.pid)
  const postgres = new Usage(trial.servers.postgres.pid, trial.observer.backendPid)
  const kafka = new Usage(trial.servers.kafka.nodes[0]!.pid)
  const before = { program: 0, postgres: postgres.sample(), kafka: kafka.sample() }
  const readings: Reading[] = []
  const read = (at: number, positions: number[]): void => {
    const cpu = { program: program.sample(), postgres: postgres.sample(), kafka: kafka.sample() }
    readings.push({ at, records: sum(positions), ...cpu })
  }
  trial.observer.onStep = ({ at, positions }) => read(at, positions)
  let isAwaited = untilExit
  void worker.exited.then(() => {
    if (isAwaited) read(now(), backlog.ends)
    isAwaited = false
  })
  await trial.until(() => {
    program.sample()
    return !isAwaited && trial.observer.hasReached(backlog.ends)
  }, MEMORY_SAMPLE_MS)
  const last = readings.at(-1)!
  const seconds = (last.at - startedAt) / 1000
  const perRecord = (figure: keyof typeof before): number =>
    (1000 * (last[figure] - before[figure])) / last.records
  return {
    ...(untilExit ? toEnd : steady)(readings, trial.job.commitAgeMs),
    seconds,
    whole: {
      rate: last.records / seconds,
      program: perRecord('program'),
      postgres: perRecord('postgres'),
      kafka: perRecord('kafka'),
    },
    peakBytes: program.peakBytes,
  }
}

/**
 * Fits a line through the moments at which commits became visible, so it does not matter where in a commit
 * interval a run starts or ends. The first fifth of the records is warm-up. The last commit age is left
 * out too: there Kafka Streams waits for its timer with nothing left to read, and Millrace does not.
 * The figures are NaN unless what remains spans two commits.
 */
export function steady(readings: Reading[], commitAgeMs = COMMIT_AGE_MS): Steady {
  const end = readings.at(-1)!.at - commitAgeMs
  return fit(
    warmed(readings).filter(({ at }) => at <= end),
    commitAgeMs,
  )
}

/** From the end of the warm-up to the last reading, so it counts all that was put off, in the warm-up too. */
function toEnd(readings: Reading[], commitAgeMs = COMMIT_AGE_MS): Steady {
  return fit([warmed(readings)[0]!, readings.at(-1)!], commitAgeMs)
}

function warmed(readings: Reading[]): Reading[] {
  return readings.filter(({ records }) => records >= readings.at(-1)!.records * WARM_UP_SHARE)
}

function fit(warm: Reading[], commitAgeMs: number): Steady {
  const longEnough = warm.length > 1 && warm.at(-1)!.at - warm[0]!.at >= commitAgeMs * 0.8
  const perMs = (figure: keyof Reading): number =>
    longEnough
      ? slope(
          warm,
          (reading) => reading.at,
          (reading) => reading[figure],
        )
      : Number.NaN
  const perRecord = (figure: keyof Reading): number => (1000 * perMs(figure)) / perMs('records')
  return {
    rate: 1000 * perMs('records'),
    program: perRecord('program'),
    postgres: perRecord('postgres'),
    kafka: perRecord('kafka'),
  }
}
