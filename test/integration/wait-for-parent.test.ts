import { expect, test } from 'vitest'
import { json } from '../../src/index.ts'
import { readDeadLetters } from '../../src/postgres/ledger/dead-letters.ts'
import { eventually } from '../support/eventually.ts'
import { freshTopic } from '../support/shared-servers.ts'
import { application, record } from './application.ts'

async function family(waitForParent) {
  const app = await application(`create table orders (id text primary key);
    create table lines (id text primary key, order_id text references orders, n int check (n > 0))`)
  const orders = await freshTopic({ partitions: 1 })
  return {
    ...app,
    define: (t) => {
      t.stream(orders, { value: json() }).upsert('orders', { key: 'id', row: () => ({}) })
      t.stream(app.topic, { value: json() }).upsert('lines', {
        key: 'id',
        row: (line) => line,
        waitForParent,
      })
    },
    sendOrder: (id) => app.send([record(id, {})], orders),
    waiting: () => Array.fromAsync(readDeadLetters(app.database, app.id, { waiting: true })),
  }
}

const line = (id, order_id, n = 1) => record(id, { order_id, n })

test('an early child waits through a restart, blocks nothing, and is written once its parent has come', async () => {
  const app = await family('1h')
  await app.sendOrder('known')
  await app.drain(app.define)
  await app.send([
    line('a', 'slow', 1),
    line('a', 'slow', 2),
    line('b', 'known'),
    line('c', 'slow'),
    record('c', null),
    line('d', 'known', -1),
  ])
  await app.drain(app.define, { floodCount: 4 })
  expect(await app.rows('select id from lines')).toEqual([['b']])
  expect(await app.deadLetters()).toMatchObject([{ offset: 5 }])
  expect((await app.waiting()).map(({ offset }) => offset)).toEqual([0, 1])

  app.start(app.define)
  await app.sendOrder('slow')
  await eventually(async () => (await app.waiting()).length === 0)
  expect(await app.rows('select id, n from lines order by 1')).toEqual([
    ['a', 2],
    ['b', 1],
  ])
  expect(await app.deadLetters()).toHaveLength(1)
})

test('a run until caught up writes the children of the parents that it has read', async () => {
  const app = await family('1h')
  await app.send([line('a', 'slow')])
  await app.drain(app.define)
  await app.rows('update millrace.dead_letters set retry_at = waits_until')
  await app.sendOrder('slow')
  await app.drain(app.define)
  expect(await app.rows('select id from lines')).toEqual([['a']])
})

test('an orphan is a dead letter once its wait is over', async () => {
  const app = await family('1ms')
  await app.send([line('a', 'never')])
  app.start(app.define)
  await eventually(async () =>
    expect(await app.deadLetters()).toMatchObject([{ reason: expect.stringContaining('23503') }]),
  )
  expect(await app.waiting()).toEqual([])
})
