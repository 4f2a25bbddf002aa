import { afterEach, expect, test } from 'vitest'
import { moduleOf, project, writeFiles } from '../cli/project.ts'
import { endCommands, millrace, parseLog } from '../support/millrace.ts'
import { produce } from '../support/produce.ts'
import { query } from '../support/query.ts'
import { freshDatabase, freshTopic, sharedBrokers } from '../support/shared-servers.ts'
import { uniqueName } from '../support/unique-name.ts'

afterEach(endCommands)

test('an operator finds dead letters, mends the code, replays some and discards the rest', async () => {
  const [url, topic, id] = [await freshDatabase(), await freshTopic(), uniqueName()]
  const app = (row) =>
    moduleOf(
      `t.setup('create table notes (n int)')
      t.stream('${topic}', { value: json() }).insert('notes', { row: ${row} })`,
      id,
    )
  const cwd = project({ 'app.ts': app('(n) => { throw new Error("no price for " + n) }') })
  const env = { KAFKA_BROKERS: sharedBrokers().join(), DATABASE_URL: url }
  const dlq = (verb, ...args) => millrace(['dlq', verb, 'app.ts', ...args], { env, cwd })
  const run = () => millrace(['run', 'app.ts', '--until-caught-up'], { env, cwd })
  const headers = [{ key: 'trace', value: 'x\x1b[2J' }]
  await produce(sharedBrokers(), topic, [
    { key: 'a', value: '1' },
    { key: "b'; --", value: '22', headers },
    { key: 'c', value: '{' },
  ])
  await run()

  const [reasons, byKey, shown, missing, unsure, dryRun, future] = await Promise.all([
    dlq('list', '--by-reason', '--json'),
    dlq('list', '--key', "b'; --", '--since', '1h', '--json'),
    dlq('show', '2'),
    dlq('show', '99'),
    dlq('discard'),
    dlq('discard', '--all', '--dry-run'),
    dlq('list', '--since', '2999-01-01'),
  ])
  expect(parseLog(reasons.stdout)).toMatchObject([
    { count: 2, step: 'insert notes', reason: 'no price for 1' },
    { count: 1, step: 'decode value' },
  ])
  expect(parseLog(byKey.stdout)).toMatchObject([{ id: 2, offset: 1 }])
  expect(shown.stdout).toMatch(
    /reason {3}no price for 22\nkey {6}b'; --\nvalue {4}22\nheader {3}trace: x\\u001b\[2J\n$/,
  )
  expect(missing).toMatchObject({ code: 1, stderr: expect.stringContaining('has no dead letter 99') })
  expect(unsure).toMatchObject({ code: 1, stderr: expect.stringContaining('or --all') })
  expect(dryRun.stdout).toBe('dry run: 3 dead letters would be discarded\n')
  expect(future.stdout).toBe(`${id} has no such dead letters\n`)

  writeFiles(cwd, { 'app.ts': app('(n) => ({ n })') })
  expect(await dlq('replay', '--reason', 'NO PRICE', '--wait', '0s')).toMatchObject({
    code: 0,
    stdout: '0 dead letters replayed; 2 queued, to be replayed once a worker runs their task\n',
  })
  const waiting = dlq('replay', '--all', '--wait', '3m', '--json')
  await expect
    .poll(() => query(url, 'select from millrace.dead_letters where replay_requested'), { timeout: 120_000 })
    .toHaveLength(3)
  await run()
  const { code, stdout } = await waiting
  expect([code, JSON.parse(stdout)]).toEqual([
    1,
    { requested: 3, replayed: 2, failed: 1, waiting: 0, dryRun: false },
  ])
  expect(await query(url, 'select n from notes order by 1')).toEqual([{ n: 1 }, { n: 22 }])

  expect((await dlq('discard', '--step', 'decode value')).stdout).toBe('1 dead letter discarded\n')
  expect(await query(url, 'select action, details from millrace.audit order by id')).toMatchObject([
    { action: 'replay', details: { reason: 'NO PRICE', count: 2 } },
    { action: 'replay', details: { count: 3 } },
    { action: 'discard', details: { discarded: [{ topic, first: 2, last: 2 }] } },
  ])
})
