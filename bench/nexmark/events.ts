import { Random } from '../../test/simulation/world/random.ts'

export interface Person {
  kind: 'person'
  id: number
  at: number
  name: string
  city: string
  state: string
}

export interface Auction {
  kind: 'auction'
  id: number
  at: number
  seller: number
  category: number
  reserve: number
  expires: number
}

export interface Bid {
  kind: 'bid'
  id: number
  at: number
  auction: number
  bidder: number
  price: number
}

export type Event = Person | Auction | Bid

export const TOPIC = 'events'

/** Nexmark's usual rate, in event time. */
const EVENTS_PER_SECOND = 10_000
const START = Date.UTC(2025, 0, 1)
/** A round is one person, then the auctions, and then bids. */
const ROUND = 50
const AUCTIONS_PER_ROUND = 3
const FIRST_ID = 1000
const ACTIVE_PEOPLE = 1000
const OPEN_AUCTIONS = 100
/** An event may name a person or an auction that is this many ids from existing. */
const LEAD = 10
/** One person and one auction in so many has a turn at being the hot one. */
const HOT_EVERY = 100
const HOT_PERSON_SHARE = 0.75
const HOT_AUCTION_SHARE = 0.5
const PLACES = [
  ['Phoenix', 'AZ'],
  ['Fresno', 'CA'],
  ['Boise', 'ID'],
  ['Portland', 'OR'],
  ['Seattle', 'WA'],
  ['Cheyenne', 'WY'],
] as const
/** Enough for their keys to reach every partition. */
const LAST_PEOPLE = 64

/**
 * The same `count` events every time, in order of time. The last are people who sign up a minute after
 * all auctions have ended, which closes the windows.
 */
export function* events(count: number, perSecond = EVENTS_PER_SECOND): Generator<Event> {
  const random = new Random(1)
  const below = (limit: number): number => random.integer(0, limit - 1)
  const price = (): number => Math.round(random.spread(100, 100_000_000))
  const timeOf = (index: number): number => START + Math.floor((1000 * index) / perSecond)
  const meanAuctionMs = timeOf((OPEN_AUCTIONS / AUCTIONS_PER_ROUND) * ROUND) - START

  /** The hot one, or any of the `active` that came last. */
  const pick = (newest: number, active: number, hotShare: number, hotOffset = 0): number => {
    if (random.chance(hotShare)) return FIRST_ID + newest - (newest % HOT_EVERY) + hotOffset
    const oldest = Math.max(0, newest + 1 - active)
    return FIRST_ID + oldest + below(newest + 1 - oldest + LEAD)
  }
  const person = (id: number, at: number): Person => {
    const [city, state] = PLACES[below(PLACES.length)]!
    return { kind: 'person', id, at, name: `user-${below(1e9).toString(36)}`, city, state }
  }

  for (let index = 0; index < count - LAST_PEOPLE; index++) {
    const [round, place, at] = [Math.floor(index / ROUND), index % ROUND, timeOf(index)]
    const newestAuction = round * AUCTIONS_PER_ROUND + Math.min(place, AUCTIONS_PER_ROUND) - 1
    if (place === 0) {
      yield person(FIRST_ID + round, at)
    } else if (place <= AUCTIONS_PER_ROUND) {
      const seller = pick(round, ACTIVE_PEOPLE, HOT_PERSON_SHARE)
      const [category, reserve, expires] = [10 + below(5), price(), at + 1 + below(2 * meanAuctionMs)]
      yield { kind: 'auction', id: FIRST_ID + newestAuction, at, seller, category, reserve, expires }
    } else {
      const auction = pick(newestAuction, OPEN_AUCTIONS, HOT_AUCTION_SHARE)
      // The hot bidder is not the hot seller.
      const bidder = pick(round, ACTIVE_PEOPLE, HOT_PERSON_SHARE, 1)
      yield { kind: 'bid', id: index, at, auction, bidder, price: price() }
    }
  }
  for (let id = 0; id < LAST_PEOPLE; id++) yield person(id, timeOf(count) + 2 * meanAuctionMs + 60_000)
}

/** A bid has its auction's key, so the two share a partition. */
export function keyOf(event: Event): string {
  return String(event.kind === 'bid' ? event.auction : event.id)
}
