// Delays per airport. `npm start` runs it on 20,000 flights that the U.S. Bureau of Transportation
// Statistics recorded in 2001, as the vega-datasets package has them.
import { json, topology } from 'millrace'
import { z } from 'zod'

const Flight = z.object({ delay: z.number().int() })

export default topology('flight-delays', (t) => {
  t.setup(`create table if not exists airport_delays (
    airport text primary key,
    flights integer not null,
    delay_minutes bigint not null,
    worst_delay integer not null
  )`)

  t.stream('flights', { value: json(Flight) })
    .groupByKey()
    .aggregate(
      'delays',
      () => ({ flights: 0, minutes: 0, worst: Number.NEGATIVE_INFINITY }),
      (total, { delay }) => ({
        flights: total.flights + 1,
        minutes: total.minutes + delay,
        worst: Math.max(total.worst, delay),
      }),
    )
    .upsert('airport_delays', {
      key: 'airport',
      row: (total) => ({ flights: total.flights, delay_minutes: total.minutes, worst_delay: total.worst }),
    })
})
