// Never run: `npm run typecheck` compiles it, and fails on an expected error that does not come.
import { expectTypeOf } from 'vitest'
import { int32, json, nullable, type Stream, type Table, text, topology } from '../../src/index.ts'

type Order = { customer: string; product: number }
type Customer = { name: string }

topology('join-types', (t) => {
  const orders = t.stream('orders', { value: json<Order>() })
  const payments = t.stream('payments', { key: nullable(text()), value: nullable(json<number>()) })
  const refunds = t.stream('refunds', { value: json<bigint>() })
  const customers = t.table('customers', { value: json<Customer>() })
  const latest = orders.toTable('latest')
  const prices = t.table('prices', { key: int32(), value: json<number>() })
  const products = t.globalTable('products', { key: int32(), value: json<boolean>() })
  const both = <L, R>(left: L, right: R): [L, R] => [left, right]
  const within = '1m'

  expectTypeOf(orders.join('j', customers, both)).toEqualTypeOf<Stream<string, [Order, Customer]>>()
  expectTypeOf(payments.leftJoin('j', customers, both)).toEqualTypeOf<
    Stream<string | null, [number, Customer | null]>
  >()
  expectTypeOf(payments.join('j', orders, both, { within })).toEqualTypeOf<
    Stream<string | null, [number, Order]>
  >()
  expectTypeOf(orders.outerJoin('j', refunds, both, { within })).toEqualTypeOf<
    Stream<string, [Order | null, bigint | null]>
  >()
  expectTypeOf(orders.join('j', products, both, { on: (order) => order.product })).toEqualTypeOf<
    Stream<string, [Order, boolean]>
  >()
  expectTypeOf(latest.join('j', customers, (_, { name }) => name || null)).toEqualTypeOf<
    Table<string, string>
  >()
  expectTypeOf(latest.outerJoin('j', customers, both)).toEqualTypeOf<
    Table<string, [Order | null, Customer | null]>
  >()
  expectTypeOf(latest.leftJoin('j', prices, both, { on: (order) => order.product })).toEqualTypeOf<
    Table<string, [Order, number | null]>
  >()
  latest.join('j', customers, both, { on: (order) => order.customer })

  // @ts-expect-error: two streams need a window
  orders.join('j', refunds, both)
  // @ts-expect-error: a table has no window
  orders.join('j', customers, both, { within })
  // @ts-expect-error: the keys differ
  orders.join('j', prices, both)
  // @ts-expect-error: the partner may be missing
  orders.leftJoin('j', customers, (_, customer) => customer.name)
  // @ts-expect-error: only two streams have an outer join
  orders.outerJoin('j', customers, both, { within })
  // @ts-expect-error: a global table needs `on`
  orders.join('j', products, both)
  // @ts-expect-error: its keys are numbers
  orders.join('j', products, both, { on: (order) => order.customer })
  // @ts-expect-error: tables with different keys need `on`
  latest.join('j', prices, both)
  // @ts-expect-error: its keys are numbers
  latest.join('j', prices, both, { on: (order) => order.customer })
  // @ts-expect-error: a table is not joined with a stream
  latest.join('j', orders, both)
})
