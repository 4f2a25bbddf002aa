import { expect, test } from 'vitest'
import { app, finalRows, pair, range, records, start, startBehind, value } from './rig.ts'

const on = { on: (n) => (n < 0 ? null : `g${n}`) }
const rows = records(...range(40).map((n) => [`g${n}`, 2 * n, 1000]))
const orders = records(...range(40).map((n) => [`k${n}`, n]))
const joined = Object.fromEntries(range(40).map((n) => [`k${n}`, `${n}+${2 * n}`]))
const options = { partitions: { g: 2, s: 3, other: 4 }, workers: 2, settings: { batchSize: 3 } }

test('every task has all the rows before it joins a record, however old', async () => {
  const define = (t) => t.stream('s', { value }).leftJoin('j', t.globalTable('g', { value }), pair, on)
  await using driver = await startBehind(define, { s: orders, g: rows }, options)
  expect(finalRows(driver)).toEqual(joined)
  await driver.send('g', records(['g1', null], ['g2', 'new']))
  await driver.send('s', records(['k1', 1], ['k2', 2], ['k3', -1]))
  expect(finalRows(driver)).toEqual({ ...joined, k1: '1+null', k2: '2+new', k3: '-1+null' })
})

test('the table loads although the stream that waits for it has filled the queues', async () => {
  const define = (t) => t.stream('s', { value }).join('j', t.globalTable('g', { value }), pair, on)
  const backlog = { s: range(50).flatMap(() => orders), g: rows }
  await using driver = await startBehind(define, backlog, {
    ...options,
    workers: 1,
    settings: { queueMemory: '4KB' },
  })
  expect(driver.output('out')).toHaveLength(2000)
})

test('a join that a later deploy adds gets the rows that were read before', async () => {
  const define = (joinsBoth) => (t) => {
    const table = t.globalTable('g', { value })
    t.stream('other', { value }).join('first', table, pair, on).to('elsewhere', { value })
    const stream = t.stream('s', { value })
    return joinsBoth ? stream.join('second', table, pair, on) : stream
  }
  await using driver = await start(define(false), options)
  await driver.send('g', rows)
  await driver.restart({ topology: app(define(true)) })
  await driver.send('s', orders)
  expect(finalRows(driver)).toEqual(joined)
})
