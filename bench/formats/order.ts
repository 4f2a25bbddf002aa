import { randomInt, randomUUID } from 'node:crypto'
import { z } from 'zod'

/** The validator of an order. */
export const Order = z.object({
  id: z.string(),
  customer: z.string(),
  status: z.string(),
  cents: z.number(),
  at: z.string(),
  sku: z.string(),
  quantity: z.number(),
  country: z.string(),
  channel: z.string(),
})

/** One of `choices`, at random. */
export function pick(...choices: string[]): string {
  return choices[randomInt(choices.length)]!
}

/** A random order, as JSON. */
export function order(changes: object = {}): string {
  return JSON.stringify({
    id: randomUUID(),
    customer: `customer-${randomInt(100_000)}`,
    status: pick('paid', 'shipped', 'cancelled', 'new'),
    cents: randomInt(100_000),
    at: new Date(1.7e12 + randomInt(1e10)).toISOString(),
    sku: `sku-${randomInt(10_000)}`,
    quantity: randomInt(10),
    country: pick('DE', 'US', 'JP'),
    channel: pick('web', 'store', 'mobile'),
    ...changes,
  })
}
