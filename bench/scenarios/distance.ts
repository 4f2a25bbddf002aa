import { chosenCases } from '../chosen-cases.ts'
import { type Case, PLAIN } from '../inputs/cases.ts'
import { runCase } from '../inputs/run-case.ts'
import { writeTraffic } from '../inputs/traffic.ts'
import type { Job } from '../job.ts'
import { CHARGES } from '../jobs/charges.ts'
import type { Options } from '../options.ts'
import { printTable, progress } from '../report.ts'
import { deleteTopics, startServers } from '../servers.ts'
import { latency } from './latency.ts'

/** Each way, so a round trip takes twice this. */
const DELAY_MS = 2

/** A job other than the traffic's own has no recount, so its sides are compared with each other. */
const BACKLOGS: Record<string, Partial<Case> & { job?: Job }> = {
  totals: {},
  '256-partitions': { partitions: 256, records: 4_000_000 },
  map: { job: CHARGES, records: 2_400_000 },
}

/** Backlogs and latency with both servers behind a delay. The proxies cost CPU, so "near" goes through them too. */
export async function distance(options: Options): Promise<void> {
  const names = chosenCases(options, { ...BACKLOGS, latency: {} }).map(([name]) => name)
  const backlogs = Object.entries(BACKLOGS).filter(([name]) => names.includes(name))
  const rows: Record<string, string>[] = []
  for (const delayMs of backlogs.length > 0 ? [0, DELAY_MS] : []) {
    await using servers = await startServers(undefined, delayMs)
    for (const [name, { job, ...differences }] of backlogs) {
      const { work, ...traffic } = { ...PLAIN, ...differences }
      traffic.records = options.records ?? traffic.records
      progress(`Writing ${name}`)
      const { expected, ...course } = await writeTraffic(servers.kafka.brokers, traffic, work)
      const figures = await runCase(servers, options, job ?? work.job, job ? course : { ...course, expected })
      rows.push({ '': name, 'ms each way': `${delayMs}`, ...figures })
      await deleteTopics(servers)
    }
  }
  const check = "The totals equal the recount, and the map's result is compared if both sides ran"
  if (rows.length > 0) printTable(`Distance: records a second, with a commit every second. ${check}.`, rows)
  if (!names.includes('latency')) return
  console.log(`With both servers ${DELAY_MS} ms away from the worker, each way:`)
  await latency({ ...options, delayMs: DELAY_MS })
}
