import { expect, test } from 'vitest'
import { Trouble } from '../../src/error.ts'
import { bytes, json, topology } from '../../src/index.ts'
import { testDriver } from '../../src/testing/index.ts'

const totals = (name = 'totals') =>
  topology('totals', (t) => {
    t.stream('orders', { value: json() })
      .groupByKey()
      .aggregate(
        name,
        () => 0,
        (total, order) => total + order.cents,
      )
      .upsert('totals', { key: 'customer', row: (cents) => ({ cents }) })
  })

const logged = (options = {}, row = (value, key, { partition, time }) => ({ value, key, partition, time })) =>
  topology('logged', (t) => {
    t.stream('in', { value: json(), ...options }).insert('log', { row })
  })

const order = (key, cents) => ({ key, value: { cents } })

test('records reach rows and stores, over partitions and workers', async () => {
  await using driver = await testDriver(totals(), { partitions: 4, workers: 3 })
  await driver.send('orders', [order('bo', 1), order('ann', 2), order('bo', 4), order('é😀', 8)])
  const expected = [
    ['ann', 2],
    ['bo', 5],
    ['é😀', 8],
  ]
  expect(driver.rows('totals')).toEqual(expected.map(([customer, cents]) => ({ customer, cents })))
  expect([...driver.store('totals')]).toEqual(expected)
})

test('a key goes where the Java client puts it, unless a partition is given', async () => {
  await using driver = await testDriver(
    logged({}, (_, key, { partition }) => ({ key, partition })),
    { partitions: { in: 13 } },
  )
  await driver.send('in', { key: 'foobar', value: 1 })
  await driver.send('in', { key: 'foobar', value: 1, partition: 7 })
  // Kafka's own test gives the hash of this key as -790332482.
  expect(driver.rows('log').map(({ partition }) => partition)).toEqual([(-790332482 & 0x7fffffff) % 13, 7])
})

test('a record has its headers, and the time of the clock unless it has its own', async () => {
  const row = (_, __, { time, headers }) => ({ time, headers })
  await using driver = await testDriver(logged({}, row), { now: 5000 })
  await driver.advance('30s')
  await driver.send('in', [{ value: 1 }, { value: 2, time: new Date(7), headers: { a: 'b', c: null } }])
  expect(driver.rows('log')).toEqual([
    { time: 5000 + 30_000, headers: [] },
    {
      time: 7,
      headers: [
        { key: 'a', value: Buffer.from('b') },
        { key: 'c', value: null },
      ],
    },
  ])
})

test('bytes pass the format by, and may become a dead letter', async () => {
  await using driver = await testDriver(logged())
  await driver.send('in', [{ value: Buffer.from('{') }, { value: Buffer.from('[1]') }])
  expect(driver.deadLetters()).toMatchObject([{ offset: 0, step: 'decode value', value: Buffer.from('{') }])
  expect(driver.rows('log')).toMatchObject([{ value: [1] }])
})

test('queued records wait', async () => {
  await using driver = await testDriver(totals())
  await driver.queue('orders', order('ann', 1))
  await new Promise((resolve) => setImmediate(resolve))
  expect(driver.rows('totals')).toEqual([])
  await driver.settle()
  expect(driver.rows('totals')).toHaveLength(1)
})

test('state outlasts restarts and lost disks, also once it has been compacted', async () => {
  await using driver = await testDriver(totals(), {
    partitions: 2,
    settings: { batchSize: 50, cacheMemory: '4KB' },
  })
  const orders = Array.from({ length: 300 }, (_, index) => order(String(index).padEnd(2000, 'x'), 1))
  for (const change of [{}, { loseDisk: true }, { workers: 2 }, { loseDisk: true, workers: 1 }]) {
    await driver.send('orders', orders)
    await driver.restart(change)
  }
  await driver.send('orders', orders)
  expect(driver.rows('totals').map(({ cents }) => cents)).toEqual(orders.map(() => 5))
  expect(driver.store('totals')).toEqual(new Map(orders.map(({ key }) => [key, 5])))
})

test('a deploy that would drop state is refused, and the old code goes on', async () => {
  await using driver = await testDriver(totals())
  await driver.send('orders', order('ann', 1))
  await expect(driver.restart({ topology: totals('renamed') })).rejects.toThrow(/totals/)
  await driver.restart({ topology: totals() })
  await driver.send('orders', order('ann', 1))
  expect(driver.store('totals').get('ann')).toBe(2)
})

test('trouble rejects until a restart, and loses no record', async () => {
  let isDown = true
  const row = (value) => {
    if (isDown) throw new Trouble('SERVICE_DOWN', 'the service is down')
    return { value }
  }
  await using driver = await testDriver(logged({}, row))
  await expect(driver.send('in', { value: 1 })).rejects.toThrow('the service is down')
  await expect(driver.advance('1m')).rejects.toThrow('the service is down')
  isDown = false
  await driver.restart()
  expect(driver.rows('log')).toEqual([{ value: 1 }])
})

test('a flood of dead letters rejects', async () => {
  await using driver = await testDriver(logged(), { settings: { floodCount: 4 } })
  const bad = Array.from({ length: 4 }, () => ({ value: Buffer.from('{') }))
  await expect(driver.send('in', bad)).rejects.toMatchObject({ code: 'DEAD_LETTER_FLOOD' })
})

test('an upsert keeps the columns that it leaves out, a tombstone deletes, and rows are copies', async () => {
  const app = topology('app', (t) => {
    t.stream('in', { value: json() }).upsert('t', { key: 'id', row: (value) => value })
    t.stream('raw', { value: bytes() }).insert('u', { row: (value) => ({ value }) })
  })
  await using driver = await testDriver(app)
  await driver.send('in', [
    { key: 'a', value: { x: [1], y: 1 } },
    { key: 'b', value: { x: 1 } },
  ])
  await driver.send('in', [
    { key: 'a', value: { y: 2 } },
    { key: 'b', value: null },
  ])
  await driver.send('raw', { value: Buffer.of(1) })
  driver.rows('t')[0].x.push(2)
  expect(driver.rows('t')).toEqual([{ id: 'a', x: [1], y: 2 }])
  expect(driver.rows('u')).toEqual([{ value: Buffer.of(1) }])
})

test.each([
  [(driver) => driver.send('order', order('a', 1)), 'reads no topic order, but it has orders'],
  [(driver) => driver.send('orders', { cents: 1 }), 'cannot have "cents"'],
  [(driver) => driver.send('orders', { key: 'a' }), 'needs a value'],
  [(driver) => driver.send('orders', { value: 1, partition: 1 }), 'has no partition 1'],
  [(driver) => driver.send('orders', { value: 1, time: 0.5 }), 'whole milliseconds'],
  [(driver) => driver.advance('5'), 'must have a unit'],
  [(driver) => driver.rows('total'), 'writes no table total'],
  [(driver) => driver.store('total'), 'has no store total'],
  [(driver) => driver.restart({ topology: logged() }), 'another application'],
  [(driver) => driver.close().then(() => driver.settle()), 'is closed'],
  [() => testDriver(totals(), { settings: { cacheMemory: '1B' } }), 'cacheMemory cannot be 1B'],
  [() => testDriver(totals(), { partitions: 0 }), 'partitions of orders cannot be 0'],
  [() => testDriver({}), 'the result of topology()'],
])('a mistake in a test is named (%#)', async (act, message) => {
  await using driver = await testDriver(totals())
  await expect((async () => act(driver))()).rejects.toThrow(message)
})
