import { json, type Topology, topology, type Windows } from 'millrace'
import { z } from 'zod'

const Order = z.object({ status: z.string(), cents: z.number() })

/** Each customer's totals in each window, as updates. A session's row is that of its start. */
export function windowedTotals(windows: Windows): Topology {
  return topology(process.env.APPLICATION!, (t) => {
    const orders = t
      .stream('orders', { value: json(Order) })
      .filter((order) => order.status !== 'cancelled')
      .groupByKey()
    const initial = (): Total => ({ orders: 0, cents: 0 })
    const add = (total: Total, order: { cents: number }): Total => ({
      orders: total.orders + 1,
      cents: total.cents + order.cents,
    })
    const merge = (one: Total, other: Total): Total => ({
      orders: one.orders + other.orders,
      cents: one.cents + other.cents,
    })
    const totals =
      windows.kind === 'session'
        ? orders.windowedBy(windows).aggregate('totals', initial, add, merge)
        : orders.windowedBy(windows).aggregate('totals', initial, add)
    totals.upsert('window_totals', {
      key: ({ key, start }) => ({ customer_id: key, start_ms: start }),
      row: (total) => total,
    })
  })
}

interface Total {
  orders: number
  cents: number
}
