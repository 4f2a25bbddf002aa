import { glob, readFile } from 'node:fs/promises'
import type { Profiler } from 'node:inspector'
import { join } from 'node:path'
import { freePort } from '../../test/support/free-port.ts'
import { warmUp, withBacklog } from '../backlog.ts'
import { WARM_UP_SHARE } from '../drain.ts'
import type { Options } from '../options.ts'
import { onMillrace } from '../race.ts'
import { fixed, printTable, short } from '../report.ts'
import { sum } from '../statistics.ts'
import { Trial } from '../trial.ts'

const SCRAPE_MS = 1000
/** All that measures, reports and serves. */
const METRICS_CODE = /\/(engine\/figures|report|admin|prom-client)\/|^node:_http/

/** What metrics take of the task thread on the main job. Two runs differ by far more, so it is read from a profile. */
export async function metrics(options: Options): Promise<void> {
  const shape = { keys: options.keys?.[0] ?? 10_000, records: options.records ?? 24_000_000 }
  await withBacklog(options, shape, async (servers, backlog) => {
    const port = await freePort()
    const profiled = { ...options, workerFlags: [...options.workerFlags, '--port', `${port}`] }
    await warmUp(servers)
    await using trial = await Trial.start(servers, profiled)
    profiled.nodeFlags = [...options.nodeFlags, '--cpu-prof', `--cpu-prof-dir=${trial.dir}`]
    let scrapes = 0
    const scrape = async (): Promise<void> => {
      const response = await fetch(`http://127.0.0.1:${port}/metrics`)
      if ((await response.text()).includes('millrace_')) scrapes++
    }
    // The port is closed while the worker starts and ends.
    const scraping = setInterval(() => scrape().catch(() => {}), SCRAPE_MS)
    const { rate } = await onMillrace(trial, backlog, 1).finally(() => clearInterval(scraping))
    await trial.verify(backlog.recount)
    const [mainThread] = await Array.fromAsync(glob(join(trial.dir, 'CPU.*.0.???.cpuprofile')))
    const share = metricsShare(JSON.parse(await readFile(mainThread!, 'utf8')))
    printTable(`Metrics: ${short(shape.records)} records, scraped every second. Results equal the recount.`, [
      { 'records/s': fixed(rate), scrapes: `${scrapes}`, '% of busy time': fixed(100 * share, 2) },
    ])
  })
}

/** Of the samples that are not idle, those with that code anywhere on their stack. */
function metricsShare({ nodes, samples = [] }: Profiler.Profile): number {
  const byId = new Map(nodes.map((node) => [node.id, node]))
  const inMetrics = new Set<number>()
  const visit = ({ id, callFrame, children = [] }: Profiler.ProfileNode, isInside: boolean): void => {
    if (isInside || METRICS_CODE.test(callFrame.url)) inMetrics.add(id)
    for (const child of children) visit(byId.get(child)!, inMetrics.has(id))
  }
  visit(nodes[0]!, false)
  const busy = samples
    .slice(WARM_UP_SHARE * samples.length)
    .filter((id) => byId.get(id)!.callFrame.functionName !== '(idle)')
  return sum(busy.map((id) => Number(inMetrics.has(id)))) / busy.length
}
