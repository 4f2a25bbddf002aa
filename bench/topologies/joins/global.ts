import { joining, productOf, ROWS, withRate } from './joining.ts'

export default joining((orders, t) =>
  orders.join('join', t.globalTable('products', ROWS), withRate, { on: productOf }),
)
