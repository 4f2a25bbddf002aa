import type { Job } from '../job.ts'
import * as models from './models.ts'

export interface Query extends Pick<Job, 'title' | 'commitAgeMs' | 'streamsConfig' | 'streamsStore'> {
  /** Of its table, its module in `topologies` and, in capitals, its class in `java/nexmark`. */
  name: string
  /** As in `create table`. */
  columns: string
  model: models.Model
  /** How many events give the faster side a steady rate. */
  events: number
  /** For a table of a few running totals: the column whose sum shows how far the job has come. */
  gauge?: string
}

const SHORT = 6_000_000
const LONG = 16_000_000

const CATEGORY_PRICES = {
  columns: 'category bigint primary key, auctions bigint, average bigint',
  model: models.categoryPrices,
  events: LONG,
  gauge: 'auctions',
}

export const QUERIES: Query[] = [
  {
    name: 'q1',
    title: 'Bids in euros',
    columns: 'id bigint primary key, auction bigint, bidder bigint, euros bigint, at bigint',
    model: models.bidsInEuros,
    events: SHORT,
  },
  {
    name: 'q2',
    title: 'Bids on some auctions',
    columns: 'id bigint primary key, auction bigint, price bigint',
    model: models.watchedBids,
    // It has nothing to merge, and is over too soon for a rate from longer commits.
    commitAgeMs: 1000,
    events: LONG,
  },
  {
    name: 'q3',
    title: 'Local items',
    columns: 'auction bigint primary key, name text, city text, state text',
    model: models.localItems,
    events: LONG,
  },
  { ...CATEGORY_PRICES, name: 'q4', title: 'Mean price by category, by a processor' },
  { ...CATEGORY_PRICES, name: 'q4t', title: 'The same by tables' },
  {
    name: 'q5',
    title: 'Hot items',
    columns: 'start_ms bigint primary key, auction bigint, bids bigint',
    model: models.hotItems,
    events: SHORT,
  },
  {
    name: 'q7',
    title: 'Highest bid',
    columns: 'start_ms bigint primary key, id bigint, auction bigint, bidder bigint, price bigint',
    model: models.highestBids,
    events: LONG,
  },
  {
    name: 'q8',
    title: 'New sellers',
    columns: 'person bigint, start_ms bigint, name text, primary key (person, start_ms)',
    model: models.newSellers,
    events: LONG,
  },
  {
    name: 'q11',
    title: 'Bidder sessions',
    columns: 'bidder bigint, start_ms bigint, end_ms bigint, bids bigint, primary key (bidder, start_ms)',
    model: models.bidderSessions,
    events: SHORT,
    // Each bid leaves a deleted session in the cache, which the next must pass over. A large cache is ten times as slow.
    streamsConfig: { 'statestore.cache.max.bytes': 30_000 },
    // Its session store in memory is half as fast.
    streamsStore: 'rocksdb',
  },
]
