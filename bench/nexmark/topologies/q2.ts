import { isBid, nexmark } from './nexmark.ts'

/** The bids on one auction in 123. */
export default nexmark((events) => {
  events
    .filter(isBid)
    .filter((bid) => bid.auction % 123 === 0)
    .insert('q2', { row: ({ id, auction, price }) => ({ id, auction, price }) })
})
