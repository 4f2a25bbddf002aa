import { setTimeout as sleep } from 'node:timers/promises'
import { query } from '../../test/support/query.ts'
import { withLiveInput } from '../live-input.ts'
import { startMillrace } from '../millrace-side.ts'
import type { Options } from '../options.ts'
import { fixed, megabytes, printTable, progress } from '../report.ts'
import { Usage } from '../usage.ts'

const PARTITIONS = 256
const SETTLE_MS = 10_000

/** What one worker costs with many partitions that all hold state and get no records. */
export async function idle(options: Options): Promise<void> {
  const keys = options.keys?.[0] ?? 100_000
  const row = await withLiveInput(options, { keys, partitions: PARTITIONS }, async (trial, writer) => {
    const { postgres } = trial.servers
    progress(`Running Millrace on ${PARTITIONS} partitions`)
    const worker = startMillrace(trial)
    await trial.reach(await writer.eachKey())

    // From here on the server logs each statement, except the observer's polls, which are told apart by name.
    await query(postgres.url, "alter system set log_statement = 'all'")
    await query(postgres.url, 'select pg_reload_conf()')
    await sleep(SETTLE_MS)
    const statements = (): number =>
      postgres.log().match(/LOG: {2}(statement:|execute (?!markers:))/g)?.length ?? 0
    const program = new Usage(worker.pid)
    const server = new Usage(postgres.pid, trial.observer.backendPid)
    const before = { program: program.sample(), server: server.sample(), statements: statements() }
    await sleep(options.seconds * 1000)
    const percent = (cpuMs: number): string => fixed(cpuMs / options.seconds / 10, 2)
    return {
      'CPU, % of a core': percent(program.sample() - before.program),
      'in Postgres': percent(server.sample() - before.server),
      'statements/s': fixed((statements() - before.statements) / options.seconds, 2),
      'RssAnon, MB': megabytes(program.peakBytes),
    }
  })
  printTable(`Idle: one worker, ${PARTITIONS} partitions, ${options.seconds} s. Results equal the recount.`, [
    row,
  ])
}
