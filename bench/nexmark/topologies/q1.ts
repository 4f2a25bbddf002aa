import { isBid, nexmark } from './nexmark.ts'

/** Every bid, with its price in euros. */
export default nexmark((events) => {
  events.filter(isBid).insert('q1', {
    row: ({ id, auction, bidder, price, at }) => ({
      id,
      auction,
      bidder,
      euros: Math.floor((price * 908) / 1000),
      at,
    }),
  })
})
