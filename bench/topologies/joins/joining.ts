import { json, type Stream, type Topology, type TopologyBuilder, topology } from 'millrace'
import { z } from 'zod'

/** `position` is one more than the record's offset, by which progress is read. */
export interface Order {
  position: number
  cents: number
  product: number
}

type Joined = { position: number; cents: number; other: number }

const Placed = z.object({ sku: z.string(), cents: z.number() })

export const ROWS = { value: json(z.object({ rate: z.number() })) }

/** A marker lies on the partition that it names, and not where its hash would put it. */
export const WITH_MARKERS = { verifyPartitions: false }

export const isMarker = (key: string): boolean => key.startsWith('marker')

export const productOf = ({ product }: Order): string => `SKU-${product}`

export const withRate = ({ position, cents }: Order, { rate }: { rate: number }): Joined => ({
  position,
  cents,
  other: rate,
})

export function joining(
  join: (orders: Stream<string, Order>, t: TopologyBuilder) => Stream<string, Joined>,
): Topology {
  return topology(process.env.APPLICATION!, (t) => {
    const orders = t.stream('orders', { value: json(Placed) }).mapValues(({ sku, cents }, _, { offset }) => ({
      position: offset + 1,
      cents,
      product: Number(sku.slice(4, 8)),
    }))
    join(orders, t).upsert('joined', { key: 'customer_id', row: (joined) => joined })
  })
}
