import { session } from 'millrace'
import { IN_ORDER, isBid, nexmark } from './nexmark.ts'

/** How many bids each person makes in each session, which ends after 10 s without one. */
export default nexmark((events) => {
  events
    .filter(isBid)
    // A windowed count takes its values through the repartition, so that it can keep a late one.
    .map((bid) => [bid.bidder, true])
    .groupByKey()
    .windowedBy(session('10s', IN_ORDER))
    .count('sessions')
    .finals()
    .upsert('q11', {
      key: ({ key, start }) => ({ bidder: key, start_ms: start }),
      row: (bids, { end }) => ({ end_ms: end, bids }),
    })
})
