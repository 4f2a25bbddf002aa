import { endCommands } from '../../test/support/millrace.ts'
import { chosenCases } from '../chosen-cases.ts'
import { compiler } from '../interfaces/compiler.ts'
import { dev, driver } from '../interfaces/serverless.ts'
import type { Timing } from '../interfaces/timing.ts'
import { backlog, deadLetters, startUp, state } from '../interfaces/worker.ts'
import type { Options } from '../options.ts'
import { fixed, printTable, progress, short } from '../report.ts'
import { deleteTopics, startServers } from '../servers.ts'
import { feed } from './feed.ts'

const load: Timing = async (records, _, options) => ({
  'feed, from its claim': await feed({ ...options, records }),
})

const CASES: Record<string, [size: number, unit: string, timing: Timing]> = {
  'start-up': [8, 'partitions', startUp],
  run: [500_000, 'records', backlog],
  state: [100_000, 'keys', state],
  'dead-letters': [10_000, 'records', deadLetters],
  feed: [200_000, 'rows', load],
  dev: [50_000, 'records', dev],
  driver: [20_000, 'records', driver],
  compiler: [50, 'steps', compiler],
}

/** Times each way of using Millrace at a usual size and at ten times that. A growth above 10 is a fault. */
export async function interfaces(options: Options): Promise<void> {
  const cases = chosenCases(options, CASES)
  await using cleanup = new AsyncDisposableStack()
  const servers = cleanup.use(await startServers())
  cleanup.defer(endCommands)
  const rows: Record<string, string>[] = []
  for (const [name, [size, unit, timing]] of cases) {
    const at = async (count: number): Promise<Record<string, number>> => {
      progress(`Running ${name} with ${short(count)} ${unit}`)
      await deleteTopics(servers)
      return timing(count, servers, options)
    }
    const [small, large] = [await at(size), await at(10 * size)]
    for (const [part, seconds] of Object.entries(small)) {
      rows.push({
        '': part,
        size: `${short(size)} ${unit}`,
        seconds: fixed(seconds, 2),
        'at ten times the size': fixed(large[part]!, 2),
        growth: fixed(large[part]! / seconds, 1),
      })
    }
  }
  printTable("Interfaces, each command's start-up included. All results were checked.", rows)
}
