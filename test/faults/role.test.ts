import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { deleteRecords } from '../support/kafka-admin.ts'
import { produce } from '../support/produce.ts'
import { run } from '../support/run.ts'
import { postgresBin } from '../support/tools.ts'
import { uniqueName } from '../support/unique-name.ts'
import { freshJob } from './fresh-job.ts'

const PAGE = readFileSync(join(import.meta.dirname, '../../docs/deployment.md'), 'utf8')

/** The page's SQL, with this job's names. Roles are shared by all databases of a server. */
function documentedSql(role: string) {
  return Array.from(PAGE.matchAll(/```sql\n(.*?)```/gs), ([, sql]) =>
    sql.replaceAll('millrace_worker', role).replace('customer_totals', 'folds').replace('order_log', 'seen'),
  )
}

test.each(['migrate', 'migrate --print'])('after %s, workers run on the documented role', async (way) => {
  const job = await freshJob({ partitions: 2, env: { PADDING: '8000' } })
  const psql = async (input: string) =>
    run(join(await postgresBin(), 'psql'), [job.databaseUrl, '-X', '-v', 'ON_ERROR_STOP=1'], { input })
  const url = new URL(job.databaseUrl)
  url.username = uniqueName()
  const asWorker = { DATABASE_URL: url.href }
  const refused = async (message: RegExp, env = {}) =>
    expect(await job.command(['run'], { ...asWorker, ...env })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(message),
    })
  const [ownGrants, tableGrants] = documentedSql(url.username)

  const migrated = await job.command(way.split(' '))
  expect(migrated.code).toBe(0)
  if (way.endsWith('--print')) await psql(migrated.stdout)
  expect((await job.command(['migrate', '--print'])).stdout).toBe('-- The database is up to date.\n')
  await psql(ownGrants)
  await refused(/grant select, insert, update on \S*folds.*\[GRANT_MISSING]/)
  await psql(tableGrants)
  await refused(/Run `millrace migrate` once.*\[GRANT_MISSING]/, { VERSION: 'store' })

  // Between them these steps use every table: compaction, a restore, a dead letter and a decision.
  const first = job.keepBusy().start(asWorker)
  await first.until(async () => (await job.query('select from millrace.snapshots')).length > 0)
  expect(await job.strike(() => first.stop())).toBe(0)
  const second = job.start(asWorker)
  await job.finish()
  await produce(job.brokers, job.topic, [{ partition: 0, key: 'any', value: 'not JSON' }])
  await second.until(async () => (await job.query('select from millrace.dead_letters')).length === 1)
  expect(await second.stop()).toBe(0)
  await job.traffic.send(1)
  await deleteRecords(job.brokers, job.topic, 1, job.traffic.ends[1])
  const accepted = await job.command(['accept', '--topic', job.topic], asWorker)
  expect(accepted).toMatchObject({ code: 0, stdout: expect.stringContaining('accepted') })
})
