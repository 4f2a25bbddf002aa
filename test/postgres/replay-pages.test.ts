import { expect, onTestFinished, test, vi } from 'vitest'
import { readReplays } from '../../src/postgres/ledger/replays.ts'
import { migrate } from '../../src/postgres/ledger/schema.ts'
import { Pool } from '../../src/postgres/pool.ts'
import { freshDatabase } from '../support/shared-servers.ts'

test('a page of a replay reads the same number of dead letters, however many are due', async () => {
  const database = new Pool({ url: await freshDatabase() }, 1)
  onTestFinished(() => database.close())
  await migrate(database, 'app', [])
  await database.query(`insert into millrace.dead_letters
    (application, topic, topic_id, partition, "offset", timestamp, headers, step, code, reason, replay_requested)
    select 'app', 'orders', '', 0, n, 0, '', '', '', '', true from generate_series(1, 60000) as n`)
  await database.query('analyze millrace.dead_letters')
  const query = vi.fn(async () => ({ rows: [] }))
  await readReplays({ query }, 'app', ['orders'], 0)
  const [text, parameters] = query.mock.calls[0]
  const { rows } = await database.query(`explain (analyze, format json) ${text}`, parameters)
  const mostRows = (node) =>
    Math.max(node['Actual Rows'] * node['Actual Loops'], ...(node.Plans ?? []).map(mostRows))
  expect(mostRows(rows[0]['QUERY PLAN'][0].Plan)).toBe(5000)
})
