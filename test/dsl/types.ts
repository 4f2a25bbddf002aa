// Never run: `npm run typecheck` compiles it, and fails on an expected error that does not come.
import { expectTypeOf } from 'vitest'
import { z } from 'zod'
import { bytes, json, type Meta, nullable, type Table, text, topology } from '../../src/index.ts'

const Order = z.object({ status: z.enum(['new', 'paid']), cents: z.string().transform(Number) })
type Order = { status: 'new' | 'paid'; cents: number }

topology('types-flow', (t) => {
  const totals = t
    .stream('orders', { value: json(Order) })
    .filter((order, key, meta) =>
      expectTypeOf([order, key, meta] as const).toEqualTypeOf<readonly [Order, string, Meta]>(),
    )
    .groupByKey()
    .aggregate(
      'totals',
      () => ({ cents: 0 }),
      (total, order) => (order.status === 'paid' ? null : { cents: total.cents + order.cents }),
    )
  expectTypeOf(totals).toEqualTypeOf<Table<string, { cents: number }>>()
  totals
    .mapValues((total) => (total.cents > 0 ? BigInt(total.cents) : null))
    .toStream()
    .upsert('totals', { key: 'id', row: (cents) => ({ is: expectTypeOf(cents).toEqualTypeOf<bigint>() }) })

  t.stream('lines', { key: json<{ order: number }>(), value: bytes() }).upsert('lines', {
    key: (key) => ({ is: expectTypeOf(key).toEqualTypeOf<{ order: number }>() }),
    row: (value) => ({ is: expectTypeOf(value).toEqualTypeOf<Buffer>() }),
  })

  const notes = t.stream('notes', { key: nullable(text()), value: nullable(text()) })
  notes.insert('log', {
    row: (note, key) => ({
      is: expectTypeOf([note, key] as const).toEqualTypeOf<readonly [string | null, string | null]>(),
    }),
  })
  notes.upsert('notes', { key: 'id', row: (note, key) => ({ length: note.length + key.length }) })
  notes.filter((note) => note !== null).mapValues((note) => note.length)
})

topology('rows', (t) => {
  interface Line {
    length: number
    name: string
  }
  t.stream('lines', { value: json<Line>() }).insert('lines', { row: (line) => line })
  t.stream('any', { value: json<Record<string, unknown>>() }).insert('any', { row: (fields) => fields })
})

topology('mistakes', (t) => {
  const orders = t.stream('orders', { value: json(Order) })
  const grouped = orders.groupByKey()
  const zero = () => ({ cents: 0 })
  // @ts-expect-error the schema has no such field
  orders.insert('log', { row: (order) => ({ cents: order.pence }) })
  // @ts-expect-error the enum has no such label
  orders.filter((order) => order.status !== 'cancelled')
  // @ts-expect-error a schema is not a format
  t.stream('raw', { value: Order })
  // @ts-expect-error nothing is known of JSON without a schema
  t.stream('raw', { value: json() }).mapValues((value) => value.cents)
  // @ts-expect-error the value may be a tombstone
  t.stream('raw', { value: nullable(json(Order)) }).mapValues((order) => order.cents)
  // @ts-expect-error a time is a number or a Date
  t.stream('raw', { value: json(Order), time: (order) => order.status })
  // @ts-expect-error a promise is always true
  orders.filter(async () => false)
  // @ts-expect-error the total changes its type
  grouped.aggregate('a', zero, (_, order) => ({ cents: order.status }))
  // @ts-expect-error the total is not returned
  grouped.aggregate('b', zero, (total) => void total.cents++)
  // @ts-expect-error state needs a name
  grouped.count()
  // @ts-expect-error a row is an object
  grouped.count('c').upsert('counts', { key: 'id', row: (count) => count })
  // @ts-expect-error a row is not a list
  orders.insert('log', { row: (order) => [order] })
  // @ts-expect-error a row is not a promise
  orders.insert('log', { row: async (order) => order })
  // @ts-expect-error an upsert needs a key
  orders.upsert('orders', { row: (order) => order })
  // @ts-expect-error a table is turned into a stream first
  grouped.count('d').insert('log', { row: () => ({}) })
})
