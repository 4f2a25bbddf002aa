import { asDecimal, asInstant, Decimal, json, topology } from 'millrace'
import { z } from 'zod'

const [money, instant] = [z.transform(asDecimal()), z.transform(asInstant())]
const Order = z.object({ id: z.string(), total: money, placedAt: instant })
const Payment = z.object({ id: z.string(), orderId: z.string(), amount: money, paidAt: instant })

const sumOf = (payments: z.infer<typeof Payment>[]): Decimal =>
  Decimal.sum(0, ...payments.map(({ amount }) => amount))

// Settles each order that is paid in full within half an hour, and reports those that are not.
export default topology('order-payments', (t) => {
  t.setup(`create table if not exists settlements (order_id text primary key, paid numeric, payments integer);
    create table if not exists unpaid_alerts (order_id text, total numeric, paid numeric);
    create table if not exists orphan_payments (payment_id text, order_id text, amount numeric)`)

  const orders = t
    .stream('orders', { value: json(Order), time: (order) => order.placedAt })
    .selectKey((order) => order.id)
  const payments = t
    .stream('payments', { value: json(Payment), time: (payment) => payment.paidAt })
    .selectKey((payment) => payment.orderId)

  const { matched, timedOut, unmatched } = orders.match('order-payment', payments, {
    within: '30m',
    grace: '1m',
    complete: (order, payments) => sumOf(payments).gte(order.total),
  })
  matched.upsert('settlements', {
    key: 'order_id',
    row: ({ rights }) => ({ paid: sumOf(rights), payments: rights.length }),
  })
  timedOut.insert('unpaid_alerts', {
    row: ({ left, rights }) => ({ order_id: left.id, total: left.total, paid: sumOf(rights) }),
  })
  unmatched.insert('orphan_payments', {
    row: ({ id, orderId, amount }) => ({ payment_id: id, order_id: orderId, amount }),
  })
})
