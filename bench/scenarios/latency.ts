import { setTimeout as sleep } from 'node:timers/promises'
import { now } from '../clock.ts'
import { STEADY_RATE, withLiveInput } from '../live-input.ts'
import { startMillrace } from '../millrace-side.ts'
import type { Step } from '../observer.ts'
import type { Options } from '../options.ts'
import type { Probe } from '../order-writer.ts'
import { fixed, printTable, progress, short } from '../report.ts'
import { SIDE_NAMES } from '../sides.ts'
import { percentile } from '../statistics.ts'
import { prepareStreams, startStreams } from '../streams-side.ts'
import type { Trial } from '../trial.ts'

const POLL_MS = 2
const WARM_UP_RECORDS = 500_000
const WARM_UP_MS = 15_000

/** By default Kafka Streams commits every 100 ms. The others also take the waits out of its poll and producer. */
const PROMPT = { 'poll.ms': 5, 'producer.linger.ms': 0, 'producer.retry.backoff.ms': 2 }
const STREAMS_CONFIGS = {
  'default commits': {},
  '30 ms commits': { ...PROMPT, 'commit.interval.ms': 30 },
  '10 ms commits': { ...PROMPT, 'commit.interval.ms': 10 },
}

/** The time from sending a record to seeing its row, under steady traffic. */
export async function latency(options: Options): Promise<void> {
  for (const keys of options.keys ?? [100_000]) {
    const rows: Record<string, string>[] = []
    const measure = async (name: string, start: (trial: Trial) => unknown): Promise<number[]> => {
      progress(`Running ${name}`)
      const delays = await delaysOf(options, keys, start)
      const [p50, p99] = [percentile(delays, 50), percentile(delays, 99)]
      rows.push({ '': name, 'p50, ms': fixed(p50, 1), 'p99, ms': fixed(p99, 1), probes: `${delays.length}` })
      return [p50, p99]
    }

    const streams: number[][] = []
    for (const [name, config] of options.sides.includes('streams') ? Object.entries(STREAMS_CONFIGS) : []) {
      const start = async (trial: Trial): Promise<void> => {
        await prepareStreams(trial)
        await startStreams(trial, { threads: 1, sinks: 1, store: 'memory', config })
      }
      streams.push(await measure(`${SIDE_NAMES.streams}, ${name}`, start))
    }
    const millrace = options.sides.includes('millrace') && (await measure(SIDE_NAMES.millrace, startMillrace))
    if (millrace && streams.length > 0) {
      const ratio = (i: number): string => fixed(millrace[i]! / Math.min(...streams.map((run) => run[i]!)), 2)
      rows.push({ '': 'Millrace / the best of Kafka Streams', 'p50, ms': ratio(0), 'p99, ms': ratio(1) })
    }
    const load = `${short(STEADY_RATE)} records a second, ${short(keys)} keys`
    printTable(`Latency: ${load}, rows polled every ${POLL_MS} ms. Results equal the recount.`, rows)
  }
}

function delaysOf(options: Options, keys: number, start: (trial: Trial) => unknown): Promise<number[]> {
  return withLiveInput(options, { keys, pollMs: POLL_MS }, async (trial, writer) => {
    await start(trial)
    await trial.reach(await writer.uniform(WARM_UP_RECORDS))
    const warmAt = now() + WARM_UP_MS
    const { probes, ends } = await writer.paced(STEADY_RATE, () => sleep(WARM_UP_MS + options.seconds * 1000))
    await trial.reach(ends)
    return probes.filter(({ at }) => at >= warmAt).map((probe) => delayOf(probe, trial.observer.steps))
  })
}

export function delayOf({ partition, position, at }: Probe, steps: Step[]): number {
  return steps.find(({ positions }) => positions[partition]! >= position)!.at - at
}
