import { expect, test } from 'vitest'
import { checkDeploy } from '../../src/control/check.ts'
import { json } from '../../src/index.ts'
import { deleteRecords } from '../support/kafka-admin.ts'
import { sharedBrokers } from '../support/shared-servers.ts'
import { application, record } from './application.ts'
import { target } from './control.ts'

test('check names every obstacle to a deploy, and changes nothing', async () => {
  const app = await application('create table loose (id text, n int)')
  const counting = (name, table) => (t) => {
    t.setup('create table counts (id text primary key, n int)')
    const all = t.stream(app.topic, { value: json() })
    all
      .groupByKey()
      .count(name)
      .upsert(table, { key: 'id', row: (n) => ({ n }) })
    return all
  }
  const problems = async (define) =>
    (await checkDeploy(...target(app, define)))
      .filter(({ outcome }) => outcome !== 'ok')
      .map(({ outcome, code }) => `${outcome} ${code}`)

  expect(await problems(counting('n', 'counts'))).toEqual(['pending TABLE_MISSING'])
  expect(await app.rows("select from pg_namespace where nspname = 'millrace'")).toEqual([])
  await app.drain(counting('n', 'counts'))
  expect(await problems(counting('n', 'counts'))).toEqual([])

  await app.send([record('a', 1), record('a', 2)])
  await deleteRecords(sharedBrokers(), app.topic, 0, 1)
  expect(
    await problems((t) => counting('renamed', 'loose')(t).to(`${app.id}-none`, { value: json() })),
  ).toEqual(['failed TOPIC_MISSING', 'failed INDEX_MISSING', 'failed PLAN_CONFLICT', 'failed INPUT_CHANGED'])
})
