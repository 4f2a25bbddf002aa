import { expect, test } from 'vitest'
import { json, topology } from '../../src/index.ts'
import { testDriver } from '../../src/testing/index.ts'

const shop = (define) =>
  topology('shop', (t) => {
    const keyed = t.stream('in', { value: json() }).selectKey((value) => value)
    define(keyed.repartition('by-value', { key: json() }), t)
  })
const counted = (stream) => stream.groupByKey().count('counts').toStream()
const log = (stream) => stream.insert('log', { row: (value) => ({ value }) })
const joined = (stream, t) =>
  stream.join('named', t.table('names', { key: json(), value: json() }), (_, name) => name)
const NUMBERS = Array.from({ length: 12 }, (_, n) => n)

test('equal JSON keys meet in one partition, whatever the order of their fields', async () => {
  await using driver = await testDriver(
    shop((stream) => log(counted(stream))),
    { partitions: 5 },
  )
  const spellings = (n) => [
    { a: n, b: { x: 1, y: 2 } },
    { b: { y: 2, x: 1 }, a: n },
  ]
  await driver.send(
    'in',
    NUMBERS.flatMap(spellings).map((value) => ({ value })),
  )
  expect(driver.rows('log').filter(({ value }) => value === 2)).toHaveLength(NUMBERS.length)
})

test("keys that meet a topic's follow the bytes of its producer", async () => {
  await using driver = await testDriver(
    shop((stream, t) => log(joined(stream, t))),
    { partitions: 5 },
  )
  await driver.send(
    'names',
    NUMBERS.map((n) => ({ key: { z: n, a: 1 }, value: n })),
  )
  await driver.send(
    'in',
    NUMBERS.map((n) => ({ value: { z: n, a: 1 } })),
  )
  expect(driver.rows('log')).toHaveLength(NUMBERS.length)
})

test('a topic cannot come to meet keys that are placed by value', async () => {
  await using driver = await testDriver(shop(counted))
  const deploy = driver.restart({ topology: shop((stream, t) => joined(counted(stream), t)) })
  await expect(deploy).rejects.toThrow(/names now meets .* Put a repartition on it/)
})
