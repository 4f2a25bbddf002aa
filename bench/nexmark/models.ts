import type { Bid, Event, Person } from './events.ts'

/** Its properties are in the order of its table's columns. */
export type Row = Record<string, number | string>

/** Says in plain code which rows a query must end on. */
export type Model = (events: IteratorObject<Event>) => Iterable<Row>

const WINDOW_MS = 10_000
const ADVANCE_MS = 2000

const bidsOf = (events: IteratorObject<Event>): IteratorObject<Bid> =>
  events.filter((event) => event.kind === 'bid')

const startOf = (time: number, stepMs = WINDOW_MS): number => time - (time % stepMs)

export const bidsInEuros: Model = (events) =>
  bidsOf(events).map(({ id, auction, bidder, price, at }) => ({
    id,
    auction,
    bidder,
    euros: Math.floor((price * 908) / 1000),
    at,
  }))

export const watchedBids: Model = (events) =>
  bidsOf(events)
    .filter((bid) => bid.auction % 123 === 0)
    .map(({ id, auction, price }) => ({ id, auction, price }))

export const localItems: Model = function* (events) {
  const people = new Map<number, Person>()
  const sellers = new Map<number, number>()
  for (const event of events) {
    if (event.kind === 'person' && ['OR', 'ID', 'CA'].includes(event.state)) people.set(event.id, event)
    if (event.kind === 'auction' && event.category === 10) sellers.set(event.id, event.seller)
  }
  for (const [auction, seller] of sellers) {
    const person = people.get(seller)
    if (person) yield { auction, name: person.name, city: person.city, state: person.state }
  }
}

export const categoryPrices: Model = function* (events) {
  const auctions = new Map<number, { category: number; expires: number; price: number }>()
  for (const event of events) {
    if (event.kind === 'auction')
      auctions.set(event.id, { category: event.category, expires: event.expires, price: 0 })
    if (event.kind !== 'bid') continue
    const auction = auctions.get(event.auction)
    if (auction && event.at <= auction.expires) auction.price = Math.max(auction.price, event.price)
  }
  const sold = auctions.values().filter(({ price }) => price > 0)
  for (const [category, group] of Map.groupBy(sold, ({ category }) => category)) {
    const total = group.reduce((sum, { price }) => sum + price, 0)
    yield { category, auctions: group.length, average: Math.floor(total / group.length) }
  }
}

export const hotItems: Model = function* (events) {
  const windows = new Map<number, Map<number, number>>()
  for (const { auction, at } of bidsOf(events)) {
    for (let start = startOf(at, ADVANCE_MS); start > at - WINDOW_MS; start -= ADVANCE_MS) {
      const counts = windows.get(start) ?? new Map<number, number>()
      windows.set(start, counts.set(auction, (counts.get(auction) ?? 0) + 1))
    }
  }
  for (const [start_ms, counts] of windows) {
    const [auction, bids] = [...counts].sort((one, other) => other[1] - one[1] || one[0] - other[0])[0]!
    yield { start_ms, auction, bids }
  }
}

export const highestBids: Model = (events) => {
  const highest = new Map<number, Bid>()
  for (const bid of bidsOf(events)) {
    if (bid.price > (highest.get(startOf(bid.at))?.price ?? 0)) highest.set(startOf(bid.at), bid)
  }
  return highest
    .entries()
    .map(([start_ms, { id, auction, bidder, price }]) => ({ start_ms, id, auction, bidder, price }))
}

export const newSellers: Model = (events) => {
  const people: Person[] = []
  const selling = new Set<string>()
  for (const event of events) {
    if (event.kind === 'person') people.push(event)
    if (event.kind === 'auction') selling.add(`${event.seller} ${startOf(event.at)}`)
  }
  return people
    .filter(({ id, at }) => selling.has(`${id} ${startOf(at)}`))
    .map(({ id, at, name }) => ({ person: id, start_ms: startOf(at), name }))
}

export const bidderSessions: Model = function* (events) {
  const open = new Map<number, { bidder: number; start_ms: number; end_ms: number; bids: number }>()
  for (const { bidder, at } of bidsOf(events)) {
    const session = open.get(bidder)
    if (session && at - session.end_ms <= WINDOW_MS) {
      session.end_ms = at
      session.bids++
    } else {
      if (session) yield session
      open.set(bidder, { bidder, start_ms: at, end_ms: at, bids: 1 })
    }
  }
  yield* open.values()
}
