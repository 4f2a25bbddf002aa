interface Prices {
  auctions: number
  total: number
}

/** The sink of both forms of query 4. */
export const MEAN_PRICE = {
  key: 'category',
  row: ({ auctions, total }: Prices): { auctions: number; average: number } => ({
    auctions,
    average: Math.floor(total / auctions),
  }),
}
