import { tumbling } from 'millrace'
import { IN_ORDER, nexmark } from './nexmark.ts'

/** The people who open an auction in the same 10 s as they sign up. */
export default nexmark((events) => {
  events
    .filter((event) => event.kind !== 'bid')
    .map((event) =>
      event.kind === 'auction'
        ? [event.seller, { name: '', sells: true }]
        : [event.id, { name: event.name, sells: false }],
    )
    .groupByKey()
    .windowedBy(tumbling('10s', IN_ORDER))
    .reduce('activity', (one, other) => ({ name: one.name || other.name, sells: one.sells || other.sells }))
    .finals()
    .toStream()
    .filter(({ name, sells }) => sells && name !== '')
    .upsert('q8', {
      key: ({ key, start }) => ({ person: key, start_ms: start }),
      row: ({ name }) => ({ name }),
    })
})
