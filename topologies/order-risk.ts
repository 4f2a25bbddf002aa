import { json, topology } from 'millrace'
import { z } from 'zod'

const Order = z.object({ customerId: z.string(), cents: z.number(), version: z.number() })
const Risk = z.object({ score: z.number() })

export default topology('order-risk', (t) => {
  t.setup(`create table if not exists order_risk (
    order_id text primary key, score double precision not null, version bigint not null)`)

  t.stream('orders', { value: json(Order) })
    .mapAsync(
      'risk',
      async (order, id, { signal, idempotencyKey }) => {
        const response = await fetch(process.env.RISK_URL!, {
          method: 'POST',
          headers: { 'content-type': 'application/json', 'idempotency-key': idempotencyKey },
          body: JSON.stringify({ id, ...order }),
          signal,
        })
        const body = await response.text()
        // Its status and Retry-After say what to do: a 422 is a dead letter, and a 429 or 503 is waited out.
        if (!response.ok) throw response
        return { ...Risk.parse(JSON.parse(body)), version: order.version }
      },
      { orderBy: (order) => order.customerId, concurrency: 64, timeout: '3s', rate: 200 },
    )
    .upsert('order_risk', { key: 'order_id', row: (risk) => risk, version: 'version' })
})
