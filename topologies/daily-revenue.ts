import { asDecimal, asInstant, calendar, Decimal, json, topology } from 'millrace'
import { z } from 'zod'

const ZONE = 'Europe/Berlin'

const Order = z.object({
  eventId: z.string(),
  shopId: z.string(),
  currency: z.string(),
  total: z.transform(asDecimal()),
  placedAt: z.transform(asInstant()),
})

/** This locale writes a date as 2025-03-30. */
const localDate = new Intl.DateTimeFormat('sv-SE', { timeZone: ZONE })

export default topology('daily-revenue', (t) => {
  t.setup(`create table if not exists daily_revenue (
    shop_id text, currency text, day date, orders bigint not null, revenue numeric not null,
    is_final boolean not null, primary key (shop_id, currency, day))`)
  t.setup(`create table if not exists late_orders (
    event_id text, shop_id text, currency text, total numeric, placed_at timestamptz)`)

  const revenue = t
    .stream('orders', {
      value: json(Order),
      time: (order) => order.placedAt,
      maxFuture: '5m',
      idleAfter: '2m',
    })
    .dedupe('seen-orders', { id: (order) => order.eventId, keep: '30d' })
    .groupBy('by-shop', ({ shopId, currency }) => ({ shopId, currency }))
    .windowedBy(calendar('day', { zone: ZONE, grace: '2h' }))
    .aggregate(
      'daily-revenue',
      () => ({ orders: 0, revenue: new Decimal(0) }),
      (day, order) => ({ orders: day.orders + 1, revenue: day.revenue.plus(order.total) }),
    )

  revenue.withFinalFlag().upsert('daily_revenue', {
    key: ({ key, start }) => ({ shop_id: key.shopId, currency: key.currency, day: localDate.format(start) }),
    row: ({ value, isFinal }) => ({ ...value, is_final: isFinal }),
  })

  revenue.late().insert('late_orders', {
    row: ({ eventId, shopId, currency, total, placedAt }) => ({
      event_id: eventId,
      shop_id: shopId,
      currency,
      total,
      placed_at: placedAt,
    }),
  })
})
