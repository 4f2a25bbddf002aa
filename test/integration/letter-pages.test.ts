import { expect, test } from 'vitest'
import { json } from '../../src/index.ts'
import { readDeadLetters } from '../../src/postgres/ledger/dead-letters.ts'
import { application } from './application.ts'

test('a list has each dead letter once and in order, across full pages, sparse ones and gaps in the ids', async () => {
  const app = await application('create table seen (id text)')
  await app.send(Array.from({ length: 1300 }, (_, i) => ({ key: `${i % 400}`, value: '{' })))
  await app.drain((t) => t.stream(app.topic, { value: json() }).insert('seen', { row: (_, id) => ({ id }) }))
  await app.rows('alter table millrace.dead_letters alter id restart with 5000000000')
  await app.send([{ key: '7', value: '{' }])
  await app.drain((t) => t.stream(app.topic, { value: json() }).insert('seen', { row: (_, id) => ({ id }) }))

  const offsets = (filter) =>
    Array.fromAsync(readDeadLetters(app.database, app.id, filter), ({ offset }) => offset)
  expect(await offsets({})).toEqual([...Array(1301).keys()])
  expect(await offsets({ key: '7' })).toEqual([7, 407, 807, 1207, 1300])
})
