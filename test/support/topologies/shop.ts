import { json, topology } from 'millrace'

export default topology('shop', (t) => {
  t.setup('create table customer_totals (id text primary key, orders bigint, cents bigint)')
  t.setup('create table product_counts (id text primary key, orders bigint)')
  const paid = t.stream('purchases', { value: json() }).filter((order) => order.status === 'paid')
  paid
    .groupByKey()
    .aggregate(
      'totals',
      () => ({ orders: 0, cents: 0 }),
      (total, order) => ({ orders: total.orders + 1, cents: total.cents + order.cents }),
    )
    .upsert('customer_totals', { key: 'id', row: (total) => total })
  paid
    .groupBy('by-product', (order) => order.product)
    .count('counts')
    .upsert('product_counts', { key: 'id', row: (orders) => ({ orders }) })
})
