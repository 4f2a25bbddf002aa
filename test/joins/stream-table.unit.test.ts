import { expect, test } from 'vitest'
import { int64 } from '../../src/index.ts'
import { app, codes, finalRows, pair, range, records, start, startBehind, value, values } from './rig.ts'

const enriched =
  (table = {}, options = {}, type = 'leftJoin') =>
  (t) =>
    t.stream('s', { value })[type]('j', t.table('t', { value, ...table }), pair, options)

test.each([
  ['by-time', ['a+null', 'b+1', 'c+2']],
  ['first', ['a+2', 'b+2', 'c+2']],
])('a backlog meets a table that loads %s', async (load, expected) => {
  await using driver = await start(enriched({ load }))
  await driver.queue('s', records(['k', 'a', 5], ['k', 'b', 10], ['k', 'c', 30]))
  await driver.send('t', records(['k', 1, 10], ['k', 2, 20]))
  expect(values(driver)).toEqual(expected)
})

test('after a restart, a backlog drains while the table is idle', async () => {
  await using driver = await start(enriched())
  await driver.send('t', records(['k', 1]))
  await driver.queue('s', records(...range(300).map((n) => ['k', n, n])))
  await driver.restart({ loseDisk: true })
  expect(values(driver)).toEqual(range(300).map((n) => `${n}+1`))
})

test('a record without a key is a dead letter of an inner join, and unmatched in a left one', async () => {
  await using inner = await start(enriched({}, {}, 'join'))
  await using left = await start(enriched())
  for (const driver of [inner, left]) await driver.send('s', records([null, 'a'], ['k', null]))
  expect([values(inner), codes(inner)]).toEqual([[], ['join j: KEY_MISSING']])
  expect([values(left), codes(left)]).toEqual([['a+null'], []])
})

test('a join that a later deploy adds sees the whole table, through its steps, and stores no row', async () => {
  const table = (t) =>
    t
      .table('t', { value })
      .filter((n) => n > 1)
      .mapValues((n) => 10 * n)
  await using driver = await start(table, { partitions: { s: 3, t: 3 } })
  await driver.send('t', records(['a', 1], ['b', 2]))
  await driver.restart({ topology: app((t) => t.stream('s', { value }).leftJoin('j', table(t), pair)) })
  await driver.send('s', records(['a', 'x'], ['b', 'y']))
  expect(finalRows(driver)).toEqual({ a: 'x+null', b: 'y+20' })
  expect(() => driver.store('j')).toThrow('has no store j')
})

test('a stream follows the bytes of the keys of the table', async () => {
  const define = (t) =>
    t
      .stream('s', { value })
      .selectKey((n) => BigInt(n))
      .join('j', t.table('t', { key: int64(), value }), pair)
      .selectKey((_, key) => String(key))
  await using driver = await start(define, { partitions: { s: 2, t: 5 } })
  await driver.send('t', records(...range(30).map((n) => [n, -n])))
  await driver.send('s', records(...range(30).map((n) => ['any', n])))
  expect(finalRows(driver)).toEqual(Object.fromEntries(range(30).map((n) => [n, `${n}+${-n}`])))
})

test('a table that comes through repartitions is loaded before a backlog is joined', async () => {
  const define = (t) => {
    const table = t
      .stream('t', { value })
      .repartition('hop')
      .selectKey((n) => `k${n}`)
      .toTable('rows')
    return t.stream('s', { value }).leftJoin('j', table, pair)
  }
  const options = { partitions: { s: 3, t: 2 }, workers: 2, settings: { batchSize: 2 } }
  const backlog = {
    t: records(...range(60).map((n) => [`any${n}`, n])),
    s: records(...range(60).map((n) => [`k${n}`, 'x'])),
  }
  await using driver = await startBehind(define, backlog, options)
  expect(finalRows(driver)).toEqual(Object.fromEntries(range(60).map((n) => [`k${n}`, `x+${n}`])))
})

test('a stream joins its own counts, also across a repartition', async () => {
  await using driver = await start((t) => {
    const stream = t.stream('s', { value })
    const byValue = stream.groupBy('by-value', (word) => word).count('words')
    return stream.join('j', stream.groupByKey().count('counts'), pair).leftJoin('k', byValue, pair)
  })
  for (const record of records(['a', 'b'], ['a', 'b'], ['b', 'c'])) await driver.send('s', record)
  expect(values(driver)).toEqual(['b+1+null', 'b+2+null', 'c+1+2'])
})

test('a history gives the row as of the time of the record, and a record before it is late', async () => {
  await using driver = await start(enriched({ history: '100ms' }))
  await driver.send('t', records(['k', 1, 10], ['k', 3, 30], ['k', null, 40], ['k', 2, 20], ['old', 9, 0]))
  await driver.send('s', records(...[45, 39, 29, 19, 9].map((time) => ['k', time, time])))
  expect(values(driver)).toEqual(['45+null', '39+3', '29+2', '19+1', '9+null'])
  await driver.send('s', records(['k', 'now', 135], ['k', 'edge', 35], ['k', 'late', 34], ['old', 'x', 1]))
  expect(values(driver).slice(5)).toEqual(['now+null', 'edge+3', 'x+9'])
  await driver.send('t', records(['k', 'late', 34]))
  expect(codes(driver)).toEqual(['leftJoin j: LATE', 'table t: LATE'])
  await driver.send('s', records(['k', 'end', 140]))
  expect([...driver.store('t')]).toEqual([['old', 9]])
  expect(driver.store('t:history').size).toBe(1)
  expect(driver.store('t:pruning').size).toBe(0)
})

test('only the latest value of a table with a history goes downstream', async () => {
  await using driver = await start((t) => t.table('t', { value, history: '1h' }))
  await driver.send('t', records(['k', 2, 20], ['k', 1, 10], ['k', null, 15], ['k', 3, 20]))
  expect(values(driver)).toEqual([2, 3])
})

test('a deploy may give a table a history', async () => {
  await using driver = await start(enriched())
  await driver.send('t', records(['k', 1, 10]))
  await driver.restart({ topology: app(enriched({ history: '1h' })) })
  await driver.send('t', records(['k', 2, 20]))
  await driver.send('s', records(['k', 'a', 15], ['k', 'b', 20]))
  expect(values(driver)).toEqual(['a+1', 'b+2'])
})

test('grace waits for a row that comes late, and ends on quiet input', async () => {
  await using driver = await start(enriched({ history: '1h' }, { grace: '10s' }))
  await driver.send('s', records(['k', 'b', 2000], ['k', 'a', 1000], ['k', 'c', 2000]))
  await driver.send('t', records(['k', 1, 1500]))
  await driver.restart({ loseDisk: true })
  expect(values(driver)).toEqual([])
  await driver.advance('2m')
  expect(values(driver)).toEqual(['a+null', 'b+1', 'c+1'])
})
