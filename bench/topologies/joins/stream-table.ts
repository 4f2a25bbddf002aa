import { joining, ROWS, WITH_MARKERS, withRate } from './joining.ts'

export default joining((orders, t) => orders.join('join', t.table('customers', ROWS), withRate, WITH_MARKERS))
