import { MEAN_PRICE } from './category-prices.ts'
import { isAuction, isBid, nexmark } from './nexmark.ts'

/** The mean of the winning bids in each category, as a join and two aggregates of tables. */
export default nexmark((events) => {
  const auctions = events
    .filter(isAuction)
    .mapValues(({ category, expires }) => ({ category, expires }))
    .toTable('auctions')
  events
    .filter(isBid)
    .join('in-time', auctions, ({ at, price }, { category, expires }) =>
      at <= expires ? { category, price } : null,
    )
    .groupByKey()
    .reduce('winning-bids', (best, bid) => (bid.price > best.price ? bid : best))
    // As the peer's cache does, this merges an auction's updates before the repartition.
    .suppress('settled', '1s')
    .groupBy('by-category', (bid) => bid.category)
    .aggregate(
      'prices',
      () => ({ auctions: 0, total: 0 }),
      ({ auctions, total }, { price }) => ({ auctions: auctions + 1, total: total + price }),
      ({ auctions, total }, { price }) => ({ auctions: auctions - 1, total: total - price }),
    )
    .upsert('q4t', MEAN_PRICE)
})
