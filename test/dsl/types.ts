// Never run: `npm run typecheck` compiles it, and fails on an expected error that does not come.
import { expectTypeOf } from 'vitest'
import { z } from 'zod'
import {
  bytes,
  json,
  keyedOutput,
  keyValueStore,
  type Match,
  type Meta,
  nullable,
  output,
  type Stream,
  type Table,
  text,
  topology,
} from '../../src/index.ts'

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

topology('keys', (t) => {
  const orders = t.stream(['orders', 'older'], { value: json(Order) })
  const byCents = orders.map((order, key) => [order.cents, key])
  expectTypeOf(byCents).toEqualTypeOf<Stream<number, string>>()
  expectTypeOf(orders.flatMap((order) => [[order.status, 1] as [string, number]])).toEqualTypeOf<
    Stream<string, number>
  >()
  expectTypeOf(orders.flatMapValues((order) => [order.cents, null])).toEqualTypeOf<Stream<string, number>>()
  const { paid, rest } = orders.split({ paid: (order) => order.status === 'paid' })
  expectTypeOf(paid.merge(rest.mapValues(String))).toEqualTypeOf<Stream<string, Order | string>>()
  expectTypeOf(orders.groupBy('g', (order) => order.cents).count('n')).toEqualTypeOf<Table<number, number>>()
  const sums = t
    .cogroup({ a: orders.groupByKey(), b: orders.mapValues(String).groupByKey() })
    .aggregate('sums', () => 0, {
      a: (sum, order) => sum + order.cents,
      b: (sum, text) => sum + text.length,
    })
  expectTypeOf(sums).toEqualTypeOf<Table<string, number>>()
  const rows = t.table('rows', { value: nullable(json(Order)) }).groupBy('by', (order) => order.cents > 0)
  expectTypeOf(rows.count('rows')).toEqualTypeOf<Table<boolean, number>>()
  orders.to('out', { value: json() })
  byCents.to('out', { key: json(), value: text() })

  // @ts-expect-error a key that is not text needs a format
  byCents.to('out', { value: text() })
  // @ts-expect-error the format writes another type
  orders.to('out', { value: text() })
  // @ts-expect-error there is no such branch
  orders.split({ paid: Boolean }).unpaid
  // @ts-expect-error the keys differ
  orders.merge(byCents)
  // @ts-expect-error map gives a key and a value
  orders.map((order) => order)
  // @ts-expect-error text is not a list of values
  orders.flatMapValues((order) => order.status)
  // @ts-expect-error each stream needs its adder
  t.cogroup({ a: orders.groupByKey() }).aggregate('c', () => 0, {})
  // @ts-expect-error a duration has a unit
  orders.dedupe('d', { id: (order) => order.cents, keep: '30' })
})

topology('processors', (t) => {
  const orders = t.stream('orders', { value: json(Order) })
  const { sums, all } = orders.process('p', {
    state: { initial: () => ({ sum: 0 }) },
    stores: { last: keyValueStore<number, Order>() },
    outputs: { sums: output<number>(), all: keyedOutput<number, Order>() },
    onRecord(order, { state, stores, emit, key }) {
      expectTypeOf([order, state, key] as const).toEqualTypeOf<readonly [Order, { sum: number }, string]>()
      expectTypeOf(stores.last.get(1)).toEqualTypeOf<Order | undefined>()
      // @ts-expect-error the output takes numbers
      emit.sums(order)
      // @ts-expect-error there is no such store
      stores.first.get(1)
    },
    punctuate: {
      every: '1m',
      run({ stores, emit }) {
        for (const [key, order] of stores.last.range()) emit.all(key, order)
        // @ts-expect-error a tick has no key
        emit.sums(1)
      },
    },
  })
  expectTypeOf(sums).toEqualTypeOf<Stream<string, number>>()
  expectTypeOf(all).toEqualTypeOf<Stream<number, Order>>()
  expectTypeOf(orders.match('m', sums, { within: '1m' }).timedOut).toEqualTypeOf<
    Stream<string, Match<Order, number>>
  >()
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
