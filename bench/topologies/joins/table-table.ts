import { joining, ROWS, withRate } from './joining.ts'

export default joining((orders, t) =>
  orders.toTable('latest').join('join', t.table('customers', ROWS), withRate).toStream(),
)
