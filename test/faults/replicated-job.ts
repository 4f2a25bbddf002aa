import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { startPortSwitch } from '../support/port-switch.ts'
import { startPostgres } from '../support/postgres-server.ts'
import { query } from '../support/query.ts'
import { freshJob } from './fresh-job.ts'

/** A busy job whose worker reaches a primary through a name that can move to its replica. */
export async function replicatedJob() {
  const primary = await startPostgres()
  onTestFinished(() => primary.kill().then(() => primary.stop()))
  const replica = await startPostgres({ replicaOf: primary })
  onTestFinished(() => replica.stop())
  const name = await startPortSwitch(primary.port)
  onTestFinished(() => name.close())
  const env = { DATABASE_URL: primary.url.replace(`:${primary.port}`, `:${name.port}`) }
  const job = (await freshJob({ databaseUrl: primary.url, env })).keepBusy()
  const worker = job.start()
  await job.progress()
  await eventually(async () => (await query(replica.url, 'select from seen limit 1')).length === 1)
  let confirmed: number[] | undefined

  /** Cuts the replica off, and has the primary commit more on every task. Gives the primary's offsets. */
  async function leaveReplicaBehind() {
    await replica.shutDown()
    await writeFile(join(replica.dataDir, 'postgresql.auto.conf'), '')
    await replica.start()
    await job.progress()
    confirmed = await job.offsets()
    return confirmed
  }

  async function turnReadOnly() {
    await query(primary.url, 'alter system set default_transaction_read_only = on')
    await query(primary.url, 'select pg_reload_conf()')
  }

  async function promote() {
    await query(replica.url, 'select pg_promote()')
    job.databaseUrl = replica.url
    if (confirmed)
      expect((await job.offsets()).map((kept, p) => kept < confirmed[p])).toEqual([true, true, true])
    name.moveTo(replica.port)
  }

  return { job, worker, primary, leaveReplicaBehind, turnReadOnly, promote }
}
