import { hopping } from 'millrace'
import { IN_ORDER, isBid, nexmark } from './nexmark.ts'

/** Every 2 s, the auction with the most bids in the last 10 s. The oldest wins a tie. */
export default nexmark((events) => {
  events
    .filter(isBid)
    .groupByKey()
    .windowedBy(hopping('10s', { advance: '2s', ...IN_ORDER }))
    .count('bids')
    .finals()
    .toStream()
    .map((bids, { key, start }) => [start, { auction: Number(key), bids }])
    .groupByKey()
    .reduce('hottest', (best, item) =>
      (item.bids - best.bids || best.auction - item.auction) > 0 ? item : best,
    )
    .upsert('q5', { key: 'start_ms', row: (item) => item })
})
