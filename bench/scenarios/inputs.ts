import { chosenCases } from '../chosen-cases.ts'
import { CASES, PLAIN } from '../inputs/cases.ts'
import { runCase } from '../inputs/run-case.ts'
import { writeTraffic } from '../inputs/traffic.ts'
import type { Options } from '../options.ts'
import { printTable, progress, short } from '../report.ts'
import { deleteTopics, startServers } from '../servers.ts'

/** Works off a backlog of each input that nothing was tuned to. */
export async function inputs(options: Options): Promise<void> {
  const cases = chosenCases(options, CASES)
  await using servers = await startServers()
  const rows: Record<string, string>[] = []
  for (const [name, differences] of cases) {
    const { work, ...traffic } = { ...PLAIN, ...differences }
    traffic.records = options.records ?? traffic.records
    progress(`Writing ${name}`)
    const course = await writeTraffic(servers.kafka.brokers, traffic, work)
    const figures = await runCase(servers, options, work.job, course)
    progress(Object.values(figures).join(' | '))
    rows.push({ '': name, records: short(traffic.records), ...figures })
    await deleteTopics(servers)
  }
  printTable('Inputs: records a second, with a commit every second. Results equal the recount.', rows)
}
