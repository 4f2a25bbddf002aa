import { json, topology } from 'millrace'
import { z } from 'zod'

const Order = z.object({ orderId: z.string(), currency: z.string(), quantity: z.number(), cents: z.number() })

export default topology(process.env.APPLICATION!, (t) => {
  t.stream('orders', { value: json(Order) })
    .mapValues(({ orderId, quantity, cents, currency }) => ({
      order: orderId,
      amount: quantity * cents,
      currency,
    }))
    .to(process.env.OUTPUT_TOPIC!, { value: json() })
})
