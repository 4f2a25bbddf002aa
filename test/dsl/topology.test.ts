import { expect, test } from 'vitest'
import { z } from 'zod'
import { json, nullable, text, topology } from '../../src/index.ts'

const orders = (t) => t.stream('orders', { value: json() })
const row = () => ({})

test('a topology is a graph of plain data, with branches in the order of their declaration', () => {
  const graph = topology('shop', (t) => {
    t.setup('select 1')
    t.retire('old')
    const kept = t.stream('orders', { value: nullable(text()), from: 'latest' }).filter(Boolean)
    kept.insert('log', { row })
    kept.groupByKey().count('counts').filter(Boolean).upsert('counts', { key: 'id', row })
  })
  const counts = { kind: 'count', name: 'counts', next: [{ ofTable: true, next: [{ kind: 'upsert' }] }] }
  expect(graph).toMatchObject({
    id: 'shop',
    setup: ['select 1'],
    retired: ['old'],
    sources: [
      {
        topic: 'orders',
        key: { name: 'text' },
        from: 'latest',
        next: [{ kind: 'filter', ofTable: false, next: [{ kind: 'insert', nullable: true }, counts] }],
      },
    ],
  })
})

test.each(['', '..', 'a/b', 'x'.repeat(250), undefined])('%j is no application id', (id) => {
  expect(() => topology(id, () => {})).toThrow('the application id must be 1 to 249 letters')
})

test.each([
  ['must not be async', async () => {}],
  ['the SQL of setup must be a non-empty string', (t) => t.setup(' ')],
  ['the name to retire must be', (t) => t.retire('')],
  ['the topic of stream must be', (t) => t.stream('my orders', { value: json() })],
  ['the stream of orders needs its options', (t) => t.stream('orders')],
  ['has no option "form"; it takes key, value, time, from', (t) => t.stream('a', { form: 'latest' })],
  ['the value of a needs a format', (t) => t.stream('a', { value: z.string() })],
  ['the value of a needs a format', (t) => t.stream('a', { value: json })],
  ['the key of a needs a format', (t) => t.stream('a', { key: 'id', value: json() })],
  ['the time of a must be a function', (t) => t.stream('a', { value: json(), time: 'at' })],
  ["must be 'earliest' or 'latest'", (t) => t.stream('a', { value: json(), from: 'end' })],
  ['the rate of a must be', (t) => t.stream('a', { value: json(), rate: 0 })],
  ["must be 'drop-oldest',", (t) => t.stream('a', { value: json(), lossy: true })],
  ['a share above 0 and below 1', (t) => t.stream('a', { value: json(), lossy: { sample: 10 } })],
  ['the test of filter must not be async', (t) => orders(t).filter(async () => false)],
  ['the callback of mapValues must be a function', (t) => orders(t).mapValues()],
  ['the first argument of count, which names its state,', (t) => orders(t).groupByKey().count()],
  ['the first argument of aggregate', (t) => orders(t).groupByKey().aggregate(row, row)],
  ['the initial value of sum must be a function', (t) => orders(t).groupByKey().aggregate('sum', 0, row)],
  ['the key column of upsert into a must be', (t) => orders(t).upsert('a', { row })],
  ['the row of upsert into a must be a function', (t) => orders(t).upsert('a', { key: 'id' })],
  ['insert into a has no option "key"', (t) => orders(t).insert('a', { key: 'id', row })],
])('a mistake is refused: %s', (message, define) => {
  expect(() => topology('shop', define)).toThrow(
    expect.objectContaining({ code: 'TOPOLOGY_INVALID', message: expect.stringContaining(message) }),
  )
})
