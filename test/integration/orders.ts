import { expect } from 'vitest'
import { produce } from '../support/produce.ts'
import { query } from '../support/query.ts'
import { freshTopic, sharedBrokers } from '../support/shared-servers.ts'

const ORDERS = Array.from({ length: 3000 }, (_, n) => ({
  customer: `customer-${n % 101}`,
  status: n % 7 === 0 ? 'cancelled' : 'paid',
  cents: n,
}))

/** Creates and fills the topic that topologies/customer-totals.ts reads. */
export async function produceOrders(): Promise<void> {
  await freshTopic({ name: 'orders', partitions: 3 })
  const records = ORDERS.map(({ customer, ...order }) => ({ key: customer, value: JSON.stringify(order) }))
  await produce(sharedBrokers(), 'orders', records)
}

/** Compares that topology's table with a plain recount. */
export async function expectCustomerTotals(url: string): Promise<void> {
  const paid = ORDERS.filter((order) => order.status === 'paid')
  const recount = Array.from(
    Map.groupBy(paid, (order) => order.customer),
    ([customer, orders]) =>
      `${customer} ${orders.length} ${orders.reduce((sum, order) => sum + order.cents, 0)}`,
  )
  const rows = await query(url, 'select customer_id, orders, cents from customer_totals')
  expect(rows.map((row) => Object.values(row).join(' ')).sort()).toEqual(recount.sort())
}
