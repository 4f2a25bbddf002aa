import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { NotReady } from '../../src/error.ts'
import { int32, json, text, topology } from '../../src/index.ts'
import { testDriver } from '../../src/testing/index.ts'

test('a send goes through every stage, and output is read through its formats', async () => {
  const app = topology('app', (t) => {
    t.stream('words', { value: text() })
      .groupBy('by-word', (word) => word)
      .count('counts')
      .toStream()
      .groupBy('by-count', (count) => count)
      .count('reached')
      .toStream()
      .to('out', { key: int32(), value: json() })
  })
  await using driver = await testDriver(app, { partitions: { words: 3 }, workers: 2, now: 77 })
  await driver.send('words', { key: 'x', value: 'a' })
  await driver.send('words', { key: 'y', value: 'b', time: 5 })
  await driver.restart({ loseDisk: true })
  await driver.send('words', { key: 'z', value: 'a', headers: { trace: '1' } })
  expect(driver.now).toBe(77)
  expect(driver.output('out')).toMatchObject([
    { key: 1, value: 1, time: 77, partition: 0, offset: 0 },
    { key: 1, value: 2, offset: 1 },
    { key: 2, value: 1, headers: [{ key: 'trace', value: Buffer.from('1') }] },
  ])
})

test('a backlog on several topics is taken in order of time', async () => {
  const app = topology('app', (t) =>
    t.stream(['a', 'b'], { value: json() }).insert('log', { row: (n) => ({ n }) }),
  )
  await using driver = await testDriver(app)
  const at = (time) => ({ value: time, time })
  await driver.queue('a', [at(2), at(4)])
  await driver.queue('b', at(1))
  await driver.send('b', at(3))
  expect(driver.rows('log').map(({ n }) => n)).toEqual([1, 2, 3, 4])
})

test('what waits for quiet input fires as time passes, and years pass', async () => {
  const app = topology('app', (t) => {
    t.stream('in', { value: json() }).groupBy('by-value', String).count('counts', { ttl: '3d' })
  })
  await using driver = await testDriver(app, { partitions: 2 })
  const start = driver.now
  await driver.send('in', { value: 1 })
  await driver.advance('71h')
  expect(driver.store('counts').size).toBe(1)
  await driver.advance('61m')
  expect(driver.store('counts').size).toBe(0)
  await driver.advance('3650d')
  expect(driver.now - start).toBe((72 * 60 + 1) * 60_000 + 3650 * 86_400_000)
})

test('a rate holds records back until time passes', async () => {
  const app = topology('app', (t) =>
    t.stream('in', { value: json(), rate: 1 }).insert('log', { row: (n) => ({ n }) }),
  )
  await using driver = await testDriver(app)
  await driver.send(
    'in',
    Array.from({ length: 20 }, (_, value) => ({ value })),
  )
  const { length } = driver.rows('log')
  await driver.advance('10s')
  expect(driver.rows('log')).toHaveLength(length + 10)
})

/** Its format can decode once `fetch` has resolved. */
function fetching(fetch) {
  let isReady = false
  const decode = (...range) => {
    if (isReady) return text().decode(...range)
    throw new NotReady(
      'fetching',
      fetch().then(() => {
        isReady = true
      }),
    )
  }
  return topology('app', (t) =>
    t.stream('in', { value: { ...text(), decode } }).insert('log', { row: (word) => ({ word }) }),
  )
}

test('a send waits for real I/O', async () => {
  await using driver = await testDriver(fetching(() => sleep(20)))
  await driver.send('in', { value: 'a' })
  expect(driver.rows('log')).toEqual([{ word: 'a' }])
})

test('it rejects if that never ends, unless the test is to end it', async () => {
  const { promise, resolve } = Promise.withResolvers()
  await using impatient = await testDriver(
    fetching(() => promise),
    { patience: '10ms' },
  )
  await expect(impatient.send('in', { value: 'a' })).rejects.toMatchObject({ code: 'TEST_STALLED' })
  await using driver = await testDriver(
    fetching(() => promise),
    { awaitCalls: false },
  )
  await driver.send('in', { value: 'a' })
  expect(driver.rows('log')).toEqual([])
  resolve()
  await driver.settle()
  expect(driver.rows('log')).toEqual([{ word: 'a' }])
})

test('a key whose expiry has thrown expires after its next update', async () => {
  let expiries = 0
  const app = topology('app', (t) => {
    const rows = t.table('rows', { value: json(), ttl: '10ms' })
    rows.upsert('rows', {
      key: (id) => (id === 'a' && ++expiries === 2 ? id.fail() : { id }),
      row: () => ({}),
    })
  })
  await using driver = await testDriver(app)
  await driver.send('rows', [
    { key: 'a', value: 1, time: 0 },
    { key: 'b', value: 1, time: 20 },
  ])
  expect(driver.deadLetters()).toMatchObject([{ offset: -1 }])
  await driver.send('rows', [
    { key: 'a', value: 2, time: 21 },
    { key: 'b', value: 2, time: 40 },
  ])
  expect(driver.rows('rows')).toEqual([{ id: 'b' }])
})
