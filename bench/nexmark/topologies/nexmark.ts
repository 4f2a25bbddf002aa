import { json, type Stream, type Topology, topology } from 'millrace'
import { z } from 'zod'

const id = z.number()

/** The fields that any of the queries reads. It is used compiled, as the peer's Jackson is by Blackbird. */
const Event = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('person'), id, name: z.string(), city: z.string(), state: z.string() }),
  z.object({ kind: z.literal('auction'), id, seller: id, category: id, expires: z.number() }),
  z.object({ kind: z.literal('bid'), id, at: z.number(), auction: id, bidder: id, price: z.number() }),
])

type Event = z.infer<typeof Event>
type Of<Kind> = Extract<Event, { kind: Kind }>

export type Bid = Of<'bid'>

export const isPerson = (event: Event): event is Of<'person'> => event.kind === 'person'
export const isAuction = (event: Event): event is Of<'auction'> => event.kind === 'auction'
export const isBid = (event: Event): event is Bid => event.kind === 'bid'

/** Each partition is in order of time, which is all that Millrace needs, also behind a repartition. */
export const IN_ORDER = { grace: '0s' } as const

/** A query over the events. The key of a person or an auction is its id, and that of a bid is its auction's. */
export function nexmark(query: (events: Stream<string, Event>) => void): Topology {
  return topology(process.env.APPLICATION ?? 'nexmark', (t) =>
    query(t.stream('events', { value: json(z.compile(Event)) })),
  )
}
