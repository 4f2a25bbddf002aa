import { json, topology } from 'millrace'
import { z } from 'zod'

const isBroken = process.env.BROKEN !== undefined

// The main job, which with BROKEN makes a dead letter of every record but the markers.
export default topology('fragile-totals', (t) => {
  t.stream('orders', { value: json(z.object({ cents: z.number() })) })
    .groupByKey()
    .aggregate(
      'totals',
      () => ({ orders: 0, cents: 0 }),
      (total, order, key) => {
        if (isBroken && !key.startsWith('marker')) throw new Error('A fault that a deploy will mend')
        return { orders: total.orders + 1, cents: total.cents + order.cents }
      },
    )
    .upsert('customer_totals', { key: 'customer_id', row: (total) => total })
})
