import { json, type Topology, topology } from '../../../src/index.ts'
import type { Event } from './input.ts'
import { passes } from './topology.ts'

export const RELAY_TOPIC = 'relayed'

/** An event with where it came from, and its place in each line that it has stood in. */
export interface Baton extends Event {
  partition: number
  offset: number
  first?: number
  second?: number
}

export const firstKeyOf = ({ amount }: Event): string => `first ${amount % 7}`
export const secondKeyOf = ({ amount }: Event): string => `second ${amount % 5}`

/** Numbers each event within one group and then within another, and writes it to Kafka. Each stage may throw last. */
export function relayTopology(topic: string, onEvent: () => void): Topology {
  return topology('simulation', (t) => {
    const batons = t
      .stream(topic, { value: json<Event>() })
      .mapValues((event, _, { partition, offset }): Baton => {
        onEvent()
        return { ...event, partition, offset }
      })
    const numbered = (from: typeof batons, place: 'first' | 'second', keyOf: typeof firstKeyOf) =>
      from
        .groupBy(`by-${place}`, keyOf)
        .aggregate(
          place,
          () => ({}),
          (last, baton) => ({ ...baton, [place]: (last[place] ?? 0) + 1 }),
        )
        .toStream()
    const once = numbered(batons, 'first', firstKeyOf)
    const twice = numbered(once, 'second', secondKeyOf)
    twice.to(RELAY_TOPIC, { value: json() })
    twice.insert('batons', { row: (baton) => baton })
    batons.filter(({ mishap }) => passes(mishap, 'throws in a branch'))
    once.filter(({ mishap }) => passes(mishap, 'throws in add'))
    twice.filter(({ mishap }) => passes(mishap, 'throws downstream'))
  })
}
