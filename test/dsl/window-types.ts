// Never run: `npm run typecheck` compiles it, and fails on an expected error that does not come.
import { expectTypeOf } from 'vitest'
import {
  calendar,
  type Flagged,
  hopping,
  json,
  type Stream,
  session,
  type Table,
  topology,
  tumbling,
  type Windowed,
} from '../../src/index.ts'

type Order = { shop: number; cents: number }

topology('window-types', (t) => {
  const orders = t.stream('orders', { value: json<Order>() }).groupBy('by-shop', (order) => order.shop)
  const zero = (): number => 0
  const add = (cents: number, order: Order): number => cents + order.cents

  const daily = orders.windowedBy(calendar('day', { zone: 'UTC' })).aggregate(
    'daily',
    () => ({ cents: 0 }),
    (day, order, shop) => ({ cents: day.cents + order.cents + shop }),
  )
  expectTypeOf(daily.toStream()).toEqualTypeOf<Stream<Windowed<number>, { cents: number }>>()
  expectTypeOf(daily.finals()).toEqualTypeOf<Table<Windowed<number>, { cents: number }>>()
  expectTypeOf(daily.withFinalFlag()).toEqualTypeOf<Table<Windowed<number>, Flagged<{ cents: number }>>>()
  expectTypeOf(daily.late()).toEqualTypeOf<Stream<Windowed<number>, Order>>()
  expectTypeOf(daily.suppress('held', '1s')).toEqualTypeOf<Table<Windowed<number>, { cents: number }>>()
  // @ts-expect-error the key is { key, start, end }
  daily.upsert('daily', { key: (key) => ({ shop: key.shop }), row: (day) => day })

  const visits = orders.windowedBy(session('5m'))
  visits.aggregate(
    'visits',
    () => 0,
    (sum, order) => sum + order.cents,
    (earlier, later) => earlier + later,
  )
  // @ts-expect-error sessions need a merger
  visits.aggregate('visits', zero, add)
  // @ts-expect-error a merger gives a total
  visits.aggregate('visits', zero, add, (earlier, later) => `${earlier}${later}`)
  // @ts-expect-error other windows take none
  orders.windowedBy(tumbling('1m')).aggregate('minutes', zero, add, (earlier: number) => earlier)
  // @ts-expect-error hopping needs an advance
  hopping('5m', { grace: '1s' })
  // @ts-expect-error a duration has a unit
  tumbling('60')

  const notes = t.stream('notes', { key: json<number>(), value: json<string>() }).groupByKey()
  const both = t
    .cogroup({ orders, notes })
    .windowedBy(tumbling('1m'))
    .aggregate('both', () => 0, { orders: add, notes: (sum, note) => sum + note.length })
  expectTypeOf(both.finals()).toEqualTypeOf<Table<Windowed<number>, number>>()
  expectTypeOf(both.late()).toEqualTypeOf<Stream<Windowed<number>, ['orders', Order] | ['notes', string]>>()
})
