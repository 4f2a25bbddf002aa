import { json, topology } from 'millrace'
import { z } from 'zod'

const Order = z.object({ orderId: z.string(), status: z.string(), cents: z.number() })

// Every order has an id of its own, so no rows merge.
export default topology('order-rows', (t) => {
  const rows = t.stream('orders', { value: json(Order) }).mapValues((order, customer, { offset }) => ({
    id: order.orderId,
    customer,
    status: order.status,
    cents: order.cents,
    version: offset,
  }))
  if (process.env.SINK === 'append') rows.insert('orders', { row: (row) => row })
  else rows.upsert('orders', { key: ['id'], version: 'version', row: (row) => row })
})
