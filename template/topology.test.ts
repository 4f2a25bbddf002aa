import assert from 'node:assert/strict'
import { test } from 'node:test'
import { testDriver } from 'millrace/testing'
import totals from './topology.ts'

test('only paid orders count', async (t) => {
  const driver = await testDriver(totals)
  t.after(() => driver.close())

  await driver.send('orders', [
    { key: 'ann', value: { status: 'paid', cents: 250 } },
    { key: 'ann', value: { status: 'cancelled', cents: 100 } },
    { key: 'ann', value: { status: 'paid', cents: 50 } },
  ])

  assert.deepEqual(driver.rows('customer_totals'), [{ customer_id: 'ann', orders: 2, cents: 300 }])
})
