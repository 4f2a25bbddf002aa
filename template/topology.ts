import { json, topology } from 'millrace'
import { z } from 'zod'

const Order = z.object({ status: z.enum(['paid', 'cancelled']), cents: z.number().int() })

export default topology('customer-totals', (t) => {
  t.setup(
    'create table if not exists customer_totals (customer_id text primary key, orders bigint, cents bigint)',
  )

  t.stream('orders', { value: json(Order) })
    .filter((order) => order.status === 'paid')
    .groupByKey()
    .aggregate(
      'totals',
      () => ({ orders: 0, cents: 0 }),
      (total, order) => ({ orders: total.orders + 1, cents: total.cents + order.cents }),
    )
    .upsert('customer_totals', { key: 'customer_id', row: (total) => total })
})
