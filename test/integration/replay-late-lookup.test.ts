import { expect, test } from 'vitest'
import { json } from '../../src/index.ts'
import { requestReplay } from '../../src/postgres/ledger/letter-actions.ts'
import { application, record } from './application.ts'

test('a replay of a record that was late for a table with history does not repeat its other branches', async () => {
  const app = await application('create table log (n int)')
  const define = (t) => {
    const records = t.stream(app.topic, { value: json(), time: (n) => n })
    const rows = records.filter((n) => n > 1).toTable('rows', { history: '1s' })
    records.insert('log', { row: (n) => ({ n }) })
    records.join('joined', rows, (n) => n)
  }
  await app.send([record('a', 60_000), record('a', 1)])
  await app.drain(define)
  expect(await app.deadLetters()).toMatchObject([{ code: 'LATE' }])
  await requestReplay(app.database, app.id, {})
  await app.drain(define)
  expect(await app.rows('select n from log order by n')).toEqual([[1], [60_000]])
})
