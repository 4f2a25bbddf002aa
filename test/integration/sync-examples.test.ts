import * as fc from 'fast-check'
import { afterEach, expect, test } from 'vitest'
import { createTopic } from '../support/kafka-topic.ts'
import { endCommands, millrace } from '../support/millrace.ts'
import { produce } from '../support/produce.ts'
import { query } from '../support/query.ts'
import { freshDatabase, sharedBrokers } from '../support/shared-servers.ts'

afterEach(endCommands)

const COPIES = 40
const PARTITIONS = 4
const copies = Array.from({ length: COPIES }, (_, copy) => copy)

/** Each copy of a history is sent twice over, in an order of its own and across all partitions. */
async function sendShuffled(topic: string, historyOf: (copy: number) => object[]) {
  const twice = copies.flatMap((copy) => [...historyOf(copy), ...historyOf(copy)])
  const [shuffled] = await fc.sample(fc.shuffledSubarray(twice, { minLength: twice.length }), {
    seed: 1,
    numRuns: 1,
  })
  const records = shuffled.map((value, n) => ({ value: JSON.stringify(value), partition: n % PARTITIONS }))
  await produce(sharedBrokers(), topic, records)
}

async function example(name: string, topics: string[]) {
  for (const topic of topics) await createTopic(sharedBrokers(), { name: topic, partitions: PARTITIONS })
  const env = { KAFKA_BROKERS: sharedBrokers().join(), DATABASE_URL: await freshDatabase() }
  const args = ['run', `topologies/${name}.ts`, '--until-caught-up', '--batch-size', '100']
  return {
    run: async (...more) => expect(await millrace([...args, ...more], { env })).toMatchObject({ code: 0 }),
    rows: async (sql) => (await query<object>(env.DATABASE_URL, sql)).map(Object.values),
  }
}

test('entity-sync ends on the highest versions, and has each event once', async () => {
  const { run, rows } = await example('entity-sync', ['entity-updates'])
  const history = [
    ['order', '9007199254740992', { data: { state: 'new' } }],
    ['order', '9007199254740993', { data: { state: 'paid' } }],
    ['stock', 1, { data: { free: 5 } }],
    ['stock', 2, { deleted: true }],
    ['payment', 1, { deleted: true }],
    ['payment', 2, { data: { state: 'redone' } }],
  ] as const
  await sendShuffled('entity-updates', (copy) =>
    history.map(([type, version, rest], n) => ({
      eventId: `${copy}/${n}`,
      type,
      id: `${copy}`,
      version,
      ...rest,
    })),
  )
  await run('--workers', '2')
  expect(
    await rows('select type, version::text, data, count(*)::int from entities group by 1, 2, 3 order by 1'),
  ).toEqual([
    ['order', '9007199254740993', { state: 'paid' }, COPIES],
    ['payment', '2', { state: 'redone' }, COPIES],
  ])
  expect(
    await rows('select count(*)::int, count(distinct event_id)::int as once from entity_history'),
  ).toEqual([[6 * COPIES, 6 * COPIES]])
})

test('cdc-orders gives the same tables for any shuffle or repeat, and a line waits for its order', async () => {
  const [orders, lines] = ['erp.public.orders', 'erp.public.order_lines']
  const { run, rows } = await example('cdc-orders', [orders, lines])
  const event = (op, lsn, row) => ({
    op,
    source: { connector: 'postgresql', lsn },
    before: op === 'd' ? row : null,
    after: op === 'd' ? null : row,
  })
  const placed_at = '2024-03-01T10:00:35.123897Z'
  const order = (id, status, more = {}) => ({ id, status, total: '/2o=', placed_at, notes: 'long', ...more })
  const line = (order_id, line_no, sku) => ({ order_id, line_no, sku, price: 'adw=' })
  // The rows of a snapshot share one position, and positions do not rise across keys.
  await sendShuffled(orders, (id) => [
    event('r', 5, order(id, 'new')),
    event('u', 7, order(id, 'paid')),
    event('r', 5, order(100 + id, 'new')),
    event('d', 4, { id: 100 + id }),
  ])
  await run()
  await sendShuffled(orders, (id) => [
    event('u', 9, order(id, 'sent', { notes: '__debezium_unavailable_value' })),
  ])
  await sendShuffled(lines, (id) => [
    event('c', 6, line(id, 1, 'old')),
    event('u', 8, line(id, 1, 'new')),
    event('c', 6, line(id, 2, 'dropped')),
    event('d', 8, { order_id: id, line_no: 2 }),
  ])
  await produce(sharedBrokers(), lines, [
    { value: JSON.stringify(event('c', 6, line(999, 1, 'orphan'))) },
    { key: 'k', value: null },
  ])
  await run()
  expect(
    await rows(
      `select status, total, placed_at = '${placed_at}' as exact, notes, count(*)::int from sales.orders group by 1, 2, 3, 4`,
    ),
  ).toEqual([['sent', '-1.50', true, 'long', COPIES]])
  expect(
    await rows('select line_no, sku, price, count(*)::int from sales.order_lines group by 1, 2, 3'),
  ).toEqual([[1, 'new', '271.00', COPIES]])

  await produce(sharedBrokers(), orders, [{ value: JSON.stringify(event('c', 5, order(999, 'new'))) }])
  await run()
  expect(await rows('select sku from sales.order_lines where order_id = 999')).toEqual([['orphan']])
  expect(await rows('select from millrace.dead_letters')).toEqual([])
})
