// Each order with the stock of its article. The shop has a paged API, and the warehouse drops a file every night.
//
//   ORDERS_URL=https://shop.example/orders STOCK_FROM=ftp://shop@files.example/stock STOCK_PASSWORD=… \
//     millrace run topologies/order-stock.ts
//
// STOCK_FROM may be a local folder. With no servers at all, `dev` takes --input orders=… --input stock=…
import { asDecimal, json, topology } from 'millrace'
import { z } from 'zod'

const { ORDERS_URL = 'http://localhost:8080/orders', STOCK_FROM = 'stock', STOCK_PASSWORD } = process.env

const Order = z.object({ id: z.string(), sku: z.string(), quantity: z.int(), updatedAt: z.iso.datetime() })
const Stock = z.object({
  sku: z.string(),
  onHand: z.int(),
  unitPrice: z.transform(asDecimal()),
  countedAt: z.iso.datetime(),
})

export default topology('order-stock', (t) => {
  t.setup(`create table if not exists order_stock (
    order_id text primary key, sku text not null, quantity integer not null,
    on_hand integer, value numeric, version numeric not null)`)

  t.poll('orders', {
    to: 'orders',
    partitions: 4,
    start: '',
    page: async (after, size, signal) => {
      const query = new URLSearchParams({ after, limit: String(size) })
      const response = await fetch(`${ORDERS_URL}?${query}`, { signal })
      if (!response.ok) throw response
      const { orders, next } = (await response.json()) as { orders: { id: string }[]; next: string | null }
      return { items: orders, next }
    },
    key: (order) => order.id,
  })

  t.files('stock', {
    to: 'stock',
    partitions: 4,
    from: STOCK_FROM,
    password: STOCK_PASSWORD,
    value: json(Stock),
    timeZone: 'Europe/Berlin',
    key: (stock) => stock.sku,
    after: { moveTo: 'done' },
  })

  // An old order or an old file that is sent again must not replace a newer one.
  const orders = t
    .stream('orders', { value: json(Order) })
    .mapValues((order) => ({ ...order, at: Date.parse(order.updatedAt) }))
    .groupByKey()
    .reduce('latest-orders', newer)
  const stock = t
    .stream('stock', { value: json(Stock) })
    .mapValues((row) => ({ ...row, at: Date.parse(row.countedAt) }))
    .groupByKey()
    .reduce('latest-stock', newer)

  orders
    .leftJoin(
      'with-stock',
      stock,
      ({ sku, quantity, at }, stock) => ({
        sku,
        quantity,
        on_hand: stock?.onHand ?? null,
        value: stock?.unitPrice.times(quantity) ?? null,
        // The order's time leads, since a new order may name another article. A new count raises it too.
        version: BigInt(at) * 10n ** 13n + BigInt(stock?.at ?? 0),
      }),
      { on: (order) => order.sku },
    )
    .upsert('order_stock', { key: 'order_id', version: 'version', row: (row) => row })
})

function newer<T extends { at: number }>(kept: T, next: T): T {
  return next.at > kept.at ? next : kept
}
