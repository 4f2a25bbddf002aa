import { isMarker, joining, productOf, ROWS, withRate } from './joining.ts'

// Markers pass the join by, since Kafka Streams has no result for a row for as long as it keeps changing.
export default joining((orders, t) =>
  orders
    .filter((_, key) => !isMarker(key))
    .toTable('latest')
    .join('join', t.table('products', ROWS), withRate, { on: productOf })
    .toStream()
    .merge(orders.filter((_, key) => isMarker(key)).mapValues((order) => withRate(order, { rate: 0 }))),
)
