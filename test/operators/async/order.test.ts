import { expect, test } from 'vitest'
import { json, nullable, topology, tumbling } from '../../../src/index.ts'
import { drive, enriched, failure, numbered, service, valuesOf } from './service.ts'

test('keys overlap, and each keeps its order through a retry', async () => {
  const { call, calls, open } = service()
  const driver = await drive(enriched(call))
  await driver.send(
    'in',
    numbered(4, (n) => 'aabb'[n]),
  )
  expect(valuesOf(open())).toEqual([0, 2])
  calls[0].reject(failure())
  calls[1].resolve('two')
  await driver.settle()
  expect(valuesOf(open())).toEqual([3])
  await driver.advance('1s')
  expect(open()).toMatchObject([
    { value: 3 },
    { value: 0, attempt: 2, idempotencyKey: calls[0].idempotencyKey },
  ])
  calls[3].resolve('zero')
  await driver.settle()
  expect(valuesOf(open())).toEqual([3, 1])
  expect(driver.values()).toEqual(['two', 'zero'])
})

test('records without a key wait for no other', async () => {
  const { call, open } = service()
  const driver = await drive(enriched(call))
  await driver.send(
    'in',
    numbered(3, () => null),
  )
  expect(open()).toHaveLength(3)
})

test('orderBy gathers a lane from all partitions, and records keep their own key and position', async () => {
  const { call, calls, open } = service()
  const driver = await drive(enriched(call, { orderBy: () => 'all' }), { partitions: 3, workers: 2 })
  const headers = [{ key: 'trace', value: Buffer.from('t') }]
  await driver.send('in', { key: 'a', value: 0, partition: 2, time: 5, headers })
  await driver.send('in', { key: 'b', value: 1, partition: 1 })
  expect(open()).toMatchObject([{ key: 'a', topic: 'in', partition: 2, offset: 0, time: 5, headers }])
  calls[0].resolve('first')
  await driver.settle()
  calls[1].reject(failure({ status: 422 }))
  await driver.send('in', { key: 'a', value: null })
  expect(driver.rows('out')).toEqual([{ key: 'a', value: 'first' }])
  expect(driver.deadLetters().sort((a, b) => a.code.localeCompare(b.code))).toMatchObject([
    {
      topic: 'in',
      partition: 1,
      offset: 0,
      key: Buffer.from('b'),
      value: Buffer.from('1'),
      step: 'mapAsync ask',
    },
    { code: 'TOMBSTONE_UNORDERED' },
  ])
})

test('a changed key is gathered too', async () => {
  const { call, open } = service()
  const app = topology('calls', (t) => {
    t.stream('in', { value: json() })
      .selectKey(() => 'one')
      .mapAsync('ask', call)
  })
  const driver = await drive(app, { partitions: 3 })
  await driver.send('in', numbered(9))
  expect(open()).toMatchObject([{ key: 'one' }])
})

test.each([
  ['passes the callback by', json(), [1]],
  ['of a nullable format is given to it', nullable(json()), [1, null]],
])('a tombstone keeps its place, and %s', async (_, value, seen) => {
  const { call, calls } = service((n) => (n === null ? null : undefined))
  const app = topology('calls', (t) => {
    t.stream('in', { value }).mapAsync('ask', call).to('out', { value: json() })
  })
  const driver = await drive(app)
  await driver.send(
    'in',
    [1, null].map((value) => ({ key: 'a', value })),
  )
  expect(driver.output('out')).toEqual([])
  calls[0].resolve('one')
  await driver.settle()
  expect(valuesOf(driver.output('out'))).toEqual(['one', null])
  expect(valuesOf(calls)).toEqual(seen)
})

test('calls are made again after a move, with the same distinct idempotency keys', async () => {
  const { call, calls } = service()
  const app = topology('calls', (t) => {
    const records = t.stream('in', { value: json<number>() })
    const finals = records
      .groupByKey()
      .windowedBy(tumbling('1s', { grace: '0s' }))
      .count('n')
      .finals()
      .toStream()
    finals.mapAsync('of-timers', call)
    records.flatMap((n) => Array(2).fill([null, n])).mapAsync('of-copies', call)
  })
  const driver = await drive(app, { partitions: 2 })
  await driver.send(
    'in',
    ['a', 'b', 'c'].map((key) => ({ key, value: 1, time: key === 'c' ? 5000 : 0, partition: 0 })),
  )
  const before = calls.splice(0)
  const keysOf = (some) => some.map(({ idempotencyKey }) => idempotencyKey).sort()
  expect(new Set(keysOf(before)).size).toBe(2 + 6)
  expect(before[0].idempotencyKey).toMatch(/^[\da-f]{8}-[\da-f]{4}-8[\da-f]{3}-8[\da-f]{3}-[\da-f]{12}$/)
  await driver.restart({ loseDisk: true, workers: 2 })
  expect(before.every(({ signal }) => signal.aborted)).toBe(true)
  expect(keysOf(calls)).toEqual(keysOf(before))
})

test('each attempt gets a copy, and a unit that throws makes no call', async () => {
  const seen = []
  const app = topology('calls', (t) => {
    const records = t.stream('in', { value: json<{ n: number }>() })
    records.mapAsync('ask', async (value, _, { attempt }) => {
      seen.push(value.n++)
      if (attempt === 1) throw failure()
      return value
    })
    records.peek((value) => {
      if (value.n === 2) throw failure()
      value.n = -1
    })
  })
  const driver = await drive(app)
  await driver.send(
    'in',
    [2, 1].map((n) => ({ key: 'a', value: { n } })),
  )
  await driver.advance('1s')
  expect(seen).toEqual([1, 1])
  expect(driver.store('ask').size).toBe(0)
})

test.each([{}, { orderBy: (n) => n }])(
  'a slow call holds windows open, so that nothing is late (%o)',
  async (options) => {
    const { call, calls } = service((n) => (n === 0 ? undefined : n))
    const app = topology('calls', (t) => {
      t.stream('in', { value: json() })
        .mapAsync('ask', call, { timeout: '1d', ...options })
        .groupBy('all', () => 'all')
        .windowedBy(tumbling('1s', { grace: '0s' }))
        .count('counts')
        .finals()
        .toStream()
        .insert('out', { row: (value) => ({ value }) })
    })
    const driver = await drive(app, { partitions: 2 })
    await driver.send(
      'in',
      numbered(20).map((record) => ({ ...record, time: 500 * record.value })),
    )
    await driver.advance('1h')
    expect(driver.values()).toEqual([])
    await driver.restart()
    calls.at(-1).resolve(0)
    await driver.advance('1h')
    expect(driver.values()).toEqual(Array(10).fill(2))
    expect(driver.deadLetters()).toEqual([])
  },
)

test('a stuck call holds back no window before it', async () => {
  const { call, calls } = service()
  const app = topology('calls', (t) => {
    t.stream('in', { value: json() })
      .groupByKey()
      .windowedBy(tumbling('1s', { grace: '0s' }))
      .count('counts')
      .finals()
      .toStream()
      .mapAsync('ask', call, { timeout: '1d' })
  })
  const driver = await drive(app)
  await driver.send(
    'in',
    numbered(4).map((record) => ({ ...record, time: 5000 * record.value })),
  )
  expect(calls).toHaveLength(3)
  await driver.advance('1h')
  expect(calls).toHaveLength(4)
})
