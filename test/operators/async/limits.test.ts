import { expect, test } from 'vitest'
import { drive, enriched, failure, numbered, service, valuesOf } from './service.ts'

const inPartition = (partition, records) => records.map((record) => ({ ...record, partition }))

test("a worker's tasks share its concurrency evenly", async () => {
  const { call, open } = service()
  const driver = await drive(enriched(call, { concurrency: 4 }), { partitions: 2 })
  await driver.send('in', inPartition(0, numbered(50)))
  await driver.send('in', inPartition(1, numbered(50)))
  expect(open()).toHaveLength(4)
  for (const each of open()) each.resolve(1)
  await driver.settle()
  expect(
    open()
      .map(({ partition }) => partition)
      .sort(),
  ).toEqual([0, 0, 1, 1])
})

test('a stuck key delays no other until its lane is full', async () => {
  const { call, calls } = service((n) => (n === 0 ? undefined : n))
  const driver = await drive(enriched(call, { maxPerKey: 3 }))
  await driver.send(
    'in',
    numbered(7, (n) => 'ssabscd'[n]),
  )
  expect(driver.values()).toEqual([2, 3])
  calls[0].resolve(0)
  await driver.settle()
  expect(driver.values().sort()).toEqual([0, 1, 2, 3, 4, 5, 6])
})

test('input stops at the total, but a task still has its own part of it', async () => {
  const driver = await drive(enriched(service().call, { maxPending: 10 }), { partitions: 2 })
  await driver.send('in', inPartition(0, numbered(50)))
  expect(driver.store('ask').size).toBe(10)
  await driver.send('in', inPartition(1, numbered(50)))
  const partitions = [...driver.store<number, { meta }>('ask').values()].map(({ meta }) => meta.partition)
  expect(partitions.filter((partition) => partition === 1)).toHaveLength(5)
})

test('input stops at 32 MB of records', async () => {
  const driver = await drive(enriched(service().call))
  await driver.send(
    'in',
    numbered(50).map(({ key }) => ({ key, value: 'x'.repeat(2 ** 20) })),
  )
  expect(driver.store('ask').size).toBe(32)
})

test('a call that times out is aborted and made again, and its late answer is ignored', async () => {
  const { call, calls } = service()
  const driver = await drive(enriched(call, { timeout: '3s' }))
  await driver.send('in', numbered(1))
  await driver.advance('2999ms')
  expect(calls[0].signal.aborted).toBe(false)
  await driver.advance('1s')
  expect(calls[0].signal.reason.code).toBe('CALL_TIMEOUT')
  calls[0].resolve('late')
  calls[1].resolve('in time')
  await driver.settle()
  expect(driver.values()).toEqual(['in time'])
})

test.each([1, 2])('%i workers keep to one rate', async (workers) => {
  const { call, calls } = service((n) => n)
  const driver = await drive(enriched(call, { rate: 20 }), { partitions: 4, workers })
  await driver.send('in', numbered(400))
  await driver.advance('10s')
  expect(calls.length).toBeGreaterThanOrEqual(195)
  expect(calls.length).toBeLessThanOrEqual(205)
})

test('retries keep to the budget, while other calls go on', async () => {
  const { call, calls } = service((n) => (n % 2 === 0 ? failure({ status: 502 }) : n))
  const driver = await drive(enriched(call), { settings: { retryBudget: 5 } })
  await driver.send('in', numbered(100))
  await driver.advance('10s')
  expect(driver.values()).toHaveLength(50)
  expect(calls.length - 100).toBeGreaterThan(45)
  expect(calls.length - 100).toBeLessThanOrEqual(55)
})

test('Retry-After holds one call, and the whole step once several are told so', async () => {
  const later = failure({ status: 429, headers: new Headers({ 'retry-after': '20' }) })
  let turnsAway = (n) => n === 0
  const { call, calls } = service((n) => (turnsAway(n) ? later : n))
  const driver = await drive(enriched(call, { concurrency: 1 }))
  await driver.send('in', numbered(3))
  await driver.advance('19s')
  expect(valuesOf(calls.splice(0))).toEqual([0, 1, 2])
  turnsAway = () => false
  await driver.advance('1s')
  expect(valuesOf(calls.splice(0))).toEqual([0])

  turnsAway = () => true
  await driver.send('in', numbered(10))
  turnsAway = () => false
  await driver.advance('19s')
  expect(calls).toHaveLength(3)
  await driver.advance('2s')
  expect(driver.values()).toHaveLength(13)
})

test('concurrency falls while the service turns calls away, and then comes back', async () => {
  const { call, open } = service()
  const driver = await drive(enriched(call, { concurrency: 32 }))
  await driver.send('in', numbered(2000))
  const round = async (capacity) => {
    for (const [at, each] of open().entries())
      at < capacity ? each.resolve(1) : each.reject(failure({ status: 429 }))
    await driver.advance('100ms')
  }
  for (let i = 0; i < 5; i++) await round(20)
  expect(open().length).toBeLessThanOrEqual(23)
  for (let i = 0; i < 20; i++) await round(Infinity)
  expect(open()).toHaveLength(32)
})
