import { expect, test } from 'vitest'
import { Upstream, writerNumber } from '../../src/engine/time/upstream.ts'
import { json, topology, tumbling } from '../../src/index.ts'
import { testDriver } from '../../src/testing/index.ts'

const LONG_AGO = Date.UTC(2020, 0, 1)
const timed = { value: json(), time: (at) => at }

const countFinals = (group) =>
  group
    .windowedBy(tumbling('1m'))
    .count('counts')
    .finals()
    .toStream()
    .insert('finals', { row: (n) => ({ n }) })

test('a repartition with fewer partitions than the topic that it meets does not stop time', async () => {
  const app = topology('app', (t) => {
    const narrow = t.stream('a', { value: json() }).repartition('narrow', { partitions: 1 })
    countFinals(narrow.merge(t.stream('b', { value: json() })).groupBy('all', () => 'all'))
  })
  await using driver = await testDriver(app, { partitions: 3 })
  await driver.send('a', { key: 'x', value: 1 })
  await driver.advance('15m')
  expect(driver.rows('finals')).toEqual([{ n: 1 }])
})

test('in a replay of old events, a tombstone does not make the records behind it late', async () => {
  const app = topology('app', (t) => countFinals(t.stream(['a', 'b'], timed).groupByKey()))
  await using driver = await testDriver(app)
  const records = (...values) => values.map((value) => ({ key: 'x', value }))
  await Promise.all([
    driver.queue('a', records(LONG_AGO, null, LONG_AGO + 1000)),
    driver.queue('b', records(LONG_AGO + 500, LONG_AGO + 3_600_000)),
  ])
  await driver.settle()
  expect(driver.deadLetters()).toEqual([])
  expect(driver.rows('finals')).toEqual([{ n: 3 }])
})

test('the last mark of a removed stage holds nothing back, and that of an added partition does', () => {
  const at = (time) => ({ time, soft: time, bound: time, isLevel: false })
  const upstream = new Upstream(['1-0'])
  upstream.hear(writerNumber(2, 0), at(5))
  upstream.hear(writerNumber(1, 0), at(100))
  expect(upstream.sum.bound).toBe(100)
  upstream.hear(writerNumber(1, 1), at(50))
  expect(upstream.sum.bound).toBe(50)
})
