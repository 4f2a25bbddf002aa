import { json, type Topology, topology } from '../../../src/index.ts'
import type { Event } from './input.ts'

export const WITHIN_MS = 300

export const groupOf = ({ amount }: Event): string => `group ${amount % 7}`
export const isLeft = ({ amount }: Event): boolean => amount % 2 === 0

/** Joins by a foreign key, by key and within a window, each across repartitions. */
export function joinsTopology(topic: string, onEvent: () => void): Topology {
  return topology('simulation', (t) => {
    const events = t.stream(topic, { value: json<Event>(), idleAfter: '1d' }).mapValues((event, _, meta) => {
      onEvent()
      return { ...event, id: `${meta.partition}@${meta.offset}` }
    })
    const keyed = events.filter((_, key) => key !== null)
    const latest = keyed.mapValues((event) => (event.act === 'reset' ? null : event)).toTable('latest')
    const groups = events.groupBy('by-group', groupOf).count('groups')
    const shares = latest.join('shares', groups, ({ id }, group) => ({ id, group }), { on: groupOf })
    keyed
      .groupByKey()
      .count('counts')
      .leftJoin('rows', shares, (count, share) => ({ count, ...share }))
      .upsert('rows', { key: 'key', row: (row) => row })
    keyed
      .leftJoin('lookups', latest, ({ id }, row) => ({ id, row: row?.id }))
      .insert('lookups', { row: (row) => row })

    const { left, rest } = events.selectKey(groupOf).split({ left: isLeft })
    const window = { within: `${WITHIN_MS}ms`, grace: '0s' } as const
    left
      .outerJoin('pairs', rest, (one, other) => ({ left: one?.id, right: other?.id }), window)
      .insert('pairs', { row: (row) => row })
  })
}
