import { json, topology } from 'millrace'
import { z } from 'zod'

const Order = z.object({ sku: z.string() })

// A product is a SKU less its last digit, so there are 90,000. Markers keep their keys, by which progress is read.
export default topology(process.env.APPLICATION!, (t) => {
  t.stream('orders', { value: json(Order) })
    .groupBy('by-product', (order, key) => (key?.startsWith('marker') ? key : order.sku.slice(0, 9)))
    .count('counts')
    .upsert('product_counts', { key: 'product', row: (orders) => ({ orders }) })
})
