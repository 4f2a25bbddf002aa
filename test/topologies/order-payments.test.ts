import { expect, test } from 'vitest'
import { testDriver } from '../../src/testing/index.ts'
import app from '../../topologies/order-payments.ts'

const NOW = Date.UTC(2030, 0, 1)
const minute = (n) => new Date(NOW - 86_400_000 + 60_000 * n).toISOString()
const order = (id, total, at) => ({ key: id, value: { id, total, placedAt: minute(at) } })
const payment = (id, orderId, amount, at) => ({ key: id, value: { id, orderId, amount, paidAt: minute(at) } })
const tables = (driver) =>
  ['settlements', 'unpaid_alerts', 'orphan_payments'].map((table) =>
    driver
      .rows(table)
      .map((row) => Object.values(row).join(' '))
      .sort(),
  )

test.each([1, 3])('each order and payment ends in one place, once, on %i partitions', async (partitions) => {
  await using driver = await testDriver(app, { partitions, now: NOW })
  await driver.send('payments', [
    payment('p1', 'paid-first', '5.00', 0),
    payment('p2', 'never-placed', '1', 0),
  ])
  await driver.send('orders', [
    order('paid-first', '5', 1),
    order('split', '0.3', 1),
    order('short', '9', 1),
    order('slow', '2', 1),
  ])
  await driver.send('payments', [payment('p3', 'split', '0.1', 2), payment('p4', 'short', '4', 2)])
  await driver.restart({ loseDisk: true, workers: 2 })
  await driver.send('payments', [payment('p5', 'split', '0.2', 31), payment('p6', 'slow', '2', 31.5)])
  await driver.advance('2h')
  await driver.restart()
  await driver.advance('2h')

  expect(driver.deadLetters()).toEqual([])
  expect(tables(driver)).toEqual([
    ['paid-first 5 1', 'split 0.3 2'],
    ['short 9 4', 'slow 2 0'],
    ['p2 never-placed 1', 'p6 slow 2'],
  ])
})

test('a backlog of payments raises no false alert, however far the orders are ahead', async () => {
  await using driver = await testDriver(app, {
    partitions: { orders: 4, payments: 2 },
    now: NOW,
    settings: { batchSize: 20 },
  })
  const minutes = Array.from({ length: 600 }, (_, n) => n)
  await driver.queue(
    'orders',
    minutes.map((n) => order(`o${n}`, '1', n)),
  )
  await driver.queue(
    'payments',
    minutes.map((n) => payment(`p${n}`, `o${n}`, '1', n + 29)),
  )
  await driver.advance('2h')
  expect(tables(driver).map(({ length }) => length)).toEqual([600, 0, 0])
})

test('an order that is sent again while it is open is a dead letter', async () => {
  await using driver = await testDriver(app, { now: NOW })
  await driver.send('orders', [order('a', '1', 0), order('a', '1', 1), order('a', '1', 40)])
  expect(driver.deadLetters()).toMatchObject([{ code: 'MATCH_OPEN' }])
  expect(tables(driver)[1]).toEqual(['a 1 0'])
})
