import { setTimeout as sleep } from 'node:timers/promises'
import { withLiveInput } from '../live-input.ts'
import { startMillrace } from '../millrace-side.ts'
import type { Options } from '../options.ts'
import type { Probe } from '../order-writer.ts'
import { fixed, printTable, progress, short } from '../report.ts'
import { percentile } from '../statistics.ts'
import { delayOf } from './latency.ts'

const USUAL_RATE = 5000
const BURST_RATE = 50_000
const POLL_MS = 2
const WARM_UP_MS = 10_000

/** The time from sending a record to seeing its row, while the rate goes up tenfold and back. */
export async function burst(options: Options): Promise<void> {
  for (const keys of options.keys ?? [100_000]) {
    const rows = await withLiveInput(options, { keys, pollMs: POLL_MS }, async (trial, writer) => {
      progress('Running Millrace')
      startMillrace(trial)
      await trial.reach((await writer.paced(USUAL_RATE, () => sleep(WARM_UP_MS))).ends)
      const phases: [string, number, Probe[]][] = []
      for (const [name, rate] of Object.entries({
        before: USUAL_RATE,
        burst: BURST_RATE,
        after: USUAL_RATE,
      })) {
        phases.push([name, rate, (await writer.paced(rate, () => sleep(options.seconds * 1000))).probes])
      }
      await trial.reach(await writer.mark())
      return phases.map(([name, rate, probes]) => {
        const delays = probes.map((probe) => delayOf(probe, trial.observer.steps))
        const at = (rank: number): string => fixed(percentile(delays, rank), 1)
        const figures = { 'p50, ms': at(50), 'p99, ms': at(99), 'worst, ms': at(100) }
        return { '': name, 'records/s': fixed(rate), ...figures, probes: `${delays.length}` }
      })
    })
    printTable(
      `Burst: ${options.seconds} s at each rate, ${short(keys)} keys. Results equal the recount.`,
      rows,
    )
  }
}
