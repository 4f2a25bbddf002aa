import { joining, productOf, ROWS, withRate } from './joining.ts'

export default joining((orders, t) =>
  orders.toTable('latest').join('join', t.table('products', ROWS), withRate, { on: productOf }).toStream(),
)
