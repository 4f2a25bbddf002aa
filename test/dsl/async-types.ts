// Never run: `npm run typecheck` compiles it, and fails on an expected error that does not come.
import { expectTypeOf } from 'vitest'
import { type CallMeta, int32, json, nullable, type Stream, topology } from '../../src/index.ts'

type Order = { customer: string; cents: number }

topology('async-types', (t) => {
  const orders = t.stream('orders', { key: int32(), value: json<Order>() })
  const scores = orders.mapAsync(
    'scores',
    async (order, key, meta) => {
      expectTypeOf([order, key, meta] as const).toEqualTypeOf<readonly [Order, number, CallMeta]>()
      return order.cents > 0 ? { score: 1 } : null
    },
    {
      orderBy: (order) => order.customer,
      onError: (_, { status }) => (status === 404 ? 'dead-letter' : undefined),
    },
  )
  expectTypeOf(scores).toEqualTypeOf<Stream<number, { score: number }>>()

  t.stream('notes', { value: nullable(json<Order>()) }).mapAsync('notes', async (order) =>
    expectTypeOf(order).toEqualTypeOf<Order | null>(),
  )

  // @ts-expect-error: the callback gives no promise
  orders.mapAsync('sync', (order) => order.cents)
  // @ts-expect-error: the callback gives no result
  orders.mapAsync('void', async () => {})
  // @ts-expect-error: there is no such field
  orders.mapAsync('field', async () => 1, { orderBy: (order) => order.shop })
  // @ts-expect-error: there is no such verdict
  orders.mapAsync('verdict', async () => 1, { onError: () => 'skip' })
  // @ts-expect-error: a timeout is a duration
  orders.mapAsync('timeout', async () => 1, { timeout: 3000 })
})
