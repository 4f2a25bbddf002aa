import { afterEach, expect, test, vi } from 'vitest'
import orderRisk from '../../../topologies/order-risk.ts'
import { eventually } from '../../support/eventually.ts'
import { startService } from '../../support/http-service.ts'
import { drive } from './service.ts'

afterEach(() => vi.unstubAllEnvs())

const order = (key, customerId, cents = 100, version = 1) => ({ key, value: { customerId, cents, version } })

test('a stuck customer delays no other, and its orders keep their order', async () => {
  const stuck = Promise.withResolvers<void>()
  const asked = []
  using service = await startService(async ({ id, cents }) => {
    asked.push(id)
    if (id === 'ann-1') await stuck.promise
    return { body: { score: cents / 100 } }
  })
  vi.stubEnv('RISK_URL', service.url)
  const driver = await drive(orderRisk, { partitions: 3 })
  const scored = (count) =>
    eventually(() => driver.settle().then(() => driver.rows('order_risk').length === count))
  for (const id of ['ann-1', 'ann-2', 'ann-3']) await driver.send('orders', order(id, 'ann'))
  await driver.send(
    'orders',
    Array.from({ length: 40 }, (_, n) => order(`other-${n}`, `customer ${n}`)),
  )
  await driver.advance('1s')
  await scored(40)
  expect(asked.filter((id) => id.startsWith('ann'))).toEqual(['ann-1'])
  stuck.resolve()
  await driver.advance('1s')
  await scored(43)
  expect(asked.slice(-2)).toEqual(['ann-2', 'ann-3'])
})

test('a refused order is a dead letter, and a throttled one waits as it is told', async () => {
  const keys = []
  using service = await startService(({ cents }, { headers }) => {
    if (cents < 0) return { status: 422 }
    const isFirst = keys.push(headers['idempotency-key']) === 1
    return isFirst ? { status: 429, headers: { 'retry-after': '30' } } : { body: { score: 0.5 } }
  })
  vi.stubEnv('RISK_URL', service.url)
  const driver = await drive(orderRisk, { awaitCalls: true })
  await driver.send('orders', [order('bad', 'ann', -1), order('good', 'ann', 100, 7)])
  await driver.advance('29s')
  expect(driver.rows('order_risk')).toEqual([])
  await driver.advance('2s')
  expect(driver.rows('order_risk')).toEqual([{ order_id: 'good', score: 0.5, version: 7 }])
  expect(keys).toEqual([keys[0], keys[0]])
  expect(driver.deadLetters()).toMatchObject([{ topic: 'orders', offset: 0, reason: 'status 422' }])
})
