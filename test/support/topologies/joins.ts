import { json, type Stream, type TopologyBuilder } from 'millrace'
import type { Event } from './fold.ts'

/**
 * Gives the events back after they have been through joins that must each find one partner. It also writes the
 * tables `shares`, by a foreign key, and `pairs`, by a left join of two repartitioned streams.
 */
export function throughJoins(
  t: TopologyBuilder,
  events: Stream<string, Event>,
  digitsTopic: string,
): Stream<string, Event> {
  t.setup(`create table shares (key text primary key, n bigint, total bigint);
create table pairs (n bigint, partner bigint)`)
  const latest = events.toTable('latest')
  const digitOf = ({ n }: Event): string => String(n % 10)

  latest
    .join('shares', events.groupBy('by-digit', digitOf).count('digits'), ({ n }, total) => ({ n, total }), {
      on: digitOf,
    })
    .upsert('shares', { key: 'key', row: (share) => share })

  const everyThird = events.filter(({ n }) => n % 3 === 0).selectKey(({ n }) => n)
  events
    .selectKey(({ n }) => n)
    .leftJoin('pairs', everyThird, ({ n }, other) => ({ n, partner: other?.n ?? null }), {
      within: '0s',
      grace: '1s',
    })
    .insert('pairs', { row: (pair) => pair })

  const same = (one: Event, other: Event): Event | null => (one.n === other.n ? one : null)
  return events
    .join('with-itself', events, same, { within: '0s', grace: '1s' })
    .join('with-latest', latest.join('latest-twice', latest, same), same)
    .join('with-digit', t.globalTable(digitsTopic, { value: json() }), (event) => event, { on: digitOf })
}
