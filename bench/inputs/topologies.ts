import { asDecimal, Decimal, json, type TopologyBuilder, topology } from 'millrace'
import { z } from 'zod'
import { WIDE_FIELDS } from './payloads.ts'

const Cents = z.object({ cents: z.number() })
const Lines = z.object({
  buyer: z.object({ address: z.object({ city: z.string() }) }),
  lines: z.array(z.object({ item: z.object({ sku: z.string() }), price: z.number() })),
})
const Wide = z.object(
  Object.fromEntries(WIDE_FIELDS.map((name) => [name, name < 't' ? z.int() : z.string()])),
)

type Build = (t: TopologyBuilder) => void

/** Counts each customer's orders and cents, and keeps one more thing about them, which `show` puts in a column. */
function totals<Order extends { cents: number }, Kept>(
  schema: z.ZodType<Order>,
  first: () => Kept,
  keep: (kept: Kept, order: Order) => Kept,
  show: (kept: Kept) => unknown = (kept) => kept,
): Build {
  return (t) =>
    t
      .stream('orders', { value: json(schema) })
      .groupByKey()
      .aggregate(
        'totals',
        () => ({ orders: 0, cents: 0, kept: first() }),
        ({ orders, cents, kept }, order) => ({
          orders: orders + 1,
          cents: cents + order.cents,
          kept: keep(kept, order),
        }),
      )
      .upsert('results', {
        key: 'customer_id',
        row: ({ orders, cents, kept }) => ({ orders, cents, detail: show(kept) }),
      })
}

function sums<Order>(schema: z.ZodType<Order>, centsOf: (order: Order) => number): Build {
  return (t) =>
    t
      .stream('orders', { value: json(schema) })
      .groupByKey()
      .aggregate(
        'totals',
        () => ({ orders: 0, cents: 0 }),
        ({ orders, cents }, order) => ({ orders: orders + 1, cents: cents + centsOf(order) }),
      )
      .upsert('results', { key: 'customer_id', row: (total) => total })
}

const WORK: Record<string, Build> = {
  Sums: sums(Cents, ({ cents }) => cents),
  Lines: sums(Lines, ({ lines }) => lines.reduce((sum, { price }) => sum + price, 0)),
  Names: totals(
    Cents.extend({ name: z.string() }),
    () => '',
    (_, { name }) => name,
  ),
  Notes: totals(
    Cents.extend({ note: z.string() }),
    () => '',
    (_, { note }) => note,
    (note) => note.slice(-8),
  ),
  Recent: totals(
    Cents,
    (): number[] => [],
    (recent, { cents }) => [...recent.slice(-19), cents],
    (recent) => Math.max(...recent),
  ),
  Products: totals(
    Cents.extend({ sku: z.string() }),
    () => new Map<string, number>(),
    (counts, { sku }) => counts.set(sku, (counts.get(sku) ?? 0) + 1),
    (counts) => Math.max(...counts.values()),
  ),
  Amounts: (t) =>
    t
      .stream('orders', { value: json(z.object({ cents: z.transform(asDecimal()) })) })
      .groupByKey()
      .aggregate(
        'totals',
        () => new Decimal(0),
        (total, { cents }) => total.plus(cents),
      )
      .upsert('results', { key: 'customer_id', row: (amount) => ({ amount }) }),
  Copies: (t) =>
    t.stream('orders', { value: json(Wide) }).upsert('results', {
      key: 'customer_id',
      row: (fields, _, { offset }) => ({ position: offset + 1, ...fields }),
    }),
}

export default topology(process.env.APPLICATION!, WORK[process.env.WORK!]!)
