// What the manual's samples take as given. Each is compiled in a folder beside a copy of this file.
import { asDecimal, type Decimal, json, type TopologyBuilder, tumbling } from 'millrace'
import type { TestRecord } from 'millrace/testing'
import { z } from 'zod'

export { default as app } from './topology.ts'
export { z }

export declare const t: TopologyBuilder

export const Order = z.object({
  id: z.number(),
  sku: z.string(),
  customerId: z.string(),
  cents: z.number(),
  total: z.transform(asDecimal()),
})
export type Order = z.infer<typeof Order>
export const Click = z.object({ at: z.number() })
export const Customer = z.object({ name: z.string() })
export const Price = z.object({ cents: z.number() })
export const Stock = z.object({ sku: z.string() })

type Payment = { id: string; eventId: string; account: string; cents: number }
type Update = { type: string; id: string; version: number; deleted: boolean; data: object }

export const orders = t.stream('orders', { value: json(Order) })
export const payments = t.stream('payments', { value: json<Payment>() })
export const transfers = payments
export const updates = t.stream('updates', { value: json<Update>() })
export const pings = t.stream('pings', { value: json() })
export const products = t.table('products', { value: json(Customer) })
export const revenue = orders.groupByKey().windowedBy(tumbling('1d')).count('revenue')

export declare const risk: {
  score(order: Order, options: { signal: AbortSignal; idempotencyKey: string }): Promise<{ score: number }>
}
export declare function sumOf(payments: readonly Payment[]): Decimal
export declare function invoiceFor(order: Order): { total: number }
export declare const invoiceSchema: string
export declare const order: TestRecord
export declare const reply: PromiseWithResolvers<{ score: number }>
