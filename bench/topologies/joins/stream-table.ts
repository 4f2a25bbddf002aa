import { joining, ROWS, withRate } from './joining.ts'

export default joining((orders, t) => orders.join('join', t.table('customers', ROWS), withRate))
