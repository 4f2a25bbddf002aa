import { keyedOutput } from 'millrace'
import { MEAN_PRICE } from './category-prices.ts'
import { nexmark } from './nexmark.ts'

/** The mean of the winning bids in each category, over the auctions that have closed. */
export default nexmark((events) => {
  const { sold } = events
    .filter((event) => event.kind !== 'person')
    .process('auctions', {
      state: { initial: () => ({ category: 0, expires: 0, price: 0 }) },
      outputs: { sold: keyedOutput<number, number>() },
      onRecord(event, context) {
        if (event.kind === 'auction') {
          context.state = { category: event.category, expires: event.expires, price: 0 }
          context.setTimer('close', event.expires + 1)
          return
        }
        const auction = context.state
        if (auction.expires === 0) context.clearState()
        else if (event.at <= auction.expires) auction.price = Math.max(auction.price, event.price)
      },
      onTimer(_, { state, emit, clearState }) {
        if (state.price > 0) emit.sold(state.category, state.price)
        clearState()
      },
    })
  sold
    .groupByKey()
    .aggregate(
      'prices',
      () => ({ auctions: 0, total: 0 }),
      ({ auctions, total }, price) => ({ auctions: auctions + 1, total: total + price }),
    )
    .upsert('q4', MEAN_PRICE)
})
