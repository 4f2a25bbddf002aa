import { Agent, request } from 'node:http'
import { json as readJson } from 'node:stream/consumers'
import { json, topology } from 'millrace'
import { z } from 'zod'

const Order = z.object({ orderId: z.string(), cents: z.number() })
const agent = new Agent({ keepAlive: true })

function post(body: unknown, signal: AbortSignal, key: string): Promise<{ score: number }> {
  return new Promise((resolve, reject) => {
    const options = { method: 'POST', agent, signal, headers: { 'idempotency-key': key } }
    request(process.env.SERVICE_URL!, options, (response) => resolve(readJson(response) as never))
      .on('error', reject)
      .end(JSON.stringify(body))
  })
}

export default topology(process.env.APPLICATION!, (t) => {
  t.setup(
    'create table scores (customer_id text, score bigint, written_at timestamptz default clock_timestamp())',
  )
  t.stream('orders', { value: json(Order) })
    .mapAsync('score', (order, _, { signal, idempotencyKey }) => post(order, signal, idempotencyKey), {
      concurrency: Number(process.env.CONCURRENCY),
    })
    .insert('scores', { row: ({ score }, customer_id) => ({ customer_id, score }) })
})
