import { tumbling } from 'millrace'
import { type Bid, IN_ORDER, isBid, nexmark } from './nexmark.ts'

type Offer = Omit<Bid, 'kind' | 'at'>

const higher = (best: Offer, bid: Offer): Offer =>
  (bid.price - best.price || best.id - bid.id) > 0 ? bid : best

/** The highest bid of each 10 s, by way of each auction's. The first wins a tie. */
export default nexmark((events) => {
  events
    .filter(isBid)
    .mapValues(({ id, auction, bidder, price }) => ({ id, auction, bidder, price }))
    .groupByKey()
    .windowedBy(tumbling('10s', IN_ORDER))
    .reduce('highest-by-auction', higher)
    .finals()
    .toStream()
    .groupBy('by-window', (_, { start }) => start)
    .reduce('highest', higher)
    .upsert('q7', { key: 'start_ms', row: (bid) => bid })
})
