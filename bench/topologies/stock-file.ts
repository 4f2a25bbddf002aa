import { json, topology } from 'millrace'
import { z } from 'zod'

const Stock = z.object({
  sku: z.string(),
  warehouse: z.string(),
  name: z.string(),
  quantity: z.int(),
  price: z.number(),
  countedOn: z.iso.date(),
  active: z.boolean(),
  note: z.string(),
})

export default topology('stock-file', (t) => {
  t.files('stock', {
    to: 'stock',
    from: process.env.FOLDER!,
    value: json(Stock),
    key: (row) => row.sku,
    settle: '0s',
  })
})
