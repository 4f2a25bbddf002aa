import { json, output, type Topology, topology, tumbling } from '../../../src/index.ts'
import { CALL_TIMEOUT_MS, CONCURRENCY, type FakeService } from '../edges/service.ts'
import type { Scenario } from '../scenario.ts'
import type { Event } from './input.ts'
import { passes } from './topology.ts'

export const WINDOW_MS = 1000
export const REMINDER_MS = 1500
export const IDLE_AFTER_MS = 20_000

/** An event with where it came from, and its place in each line that it has stood in. */
export interface Baton extends Event {
  partition: number
  offset: number
  first?: number
  second?: number
  /** Its event time in the last stage. */
  time?: number
}

export const idOf = ({ partition, offset }: Baton): string => `${partition}@${offset}`
export const firstKeyOf = ({ amount }: Event): string => `first ${amount % 7}`
export const secondKeyOf = ({ amount }: Event): string => `second ${amount % 5}`

/**
 * Numbers each event within one group and then within another, writes it to Kafka, sets two timers for it, and counts it
 * in a window with no grace. Each stage may throw at its very end. Some seeds call a service before and after the first number.
 */
export function relayTopology(
  topic: string,
  { turnsIdle, maxPerKey }: Scenario,
  onEvent: () => void,
  connect: () => ReturnType<FakeService['client']>,
): Topology {
  return topology('simulation', (t) => {
    const batons = t
      .stream(topic, { value: json<Event>(), idleAfter: turnsIdle ? `${IDLE_AFTER_MS}ms` : '1d' })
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
    const called = (from: typeof batons, name: string, orderBy?: typeof firstKeyOf) => {
      if (maxPerKey === undefined) return from
      const ask = connect()
      const call = async (baton, _, meta) => {
        await ask(`${name} of ${baton.partition}@${baton.offset} as ${baton.first}`, firstKeyOf(baton), meta)
        if (baton.mishap === 'throws in add') throw Object.assign(new Error('refused'), { status: 422 })
        return baton
      }
      const limits = {
        concurrency: CONCURRENCY,
        timeout: `${CALL_TIMEOUT_MS}ms`,
        maxPerKey,
        attempts: 8,
      } as const
      if (orderBy === undefined) return from.mapAsync(name, call, limits)
      // Tombstones end at `selectKey`, as they do at the `groupBy` of the other seeds.
      return from.selectKey((_, key) => key).mapAsync(name, call, { ...limits, orderBy })
    }
    const once = numbered(called(batons, 'before', firstKeyOf), 'first', firstKeyOf)
    const twice = numbered(called(once, 'between'), 'second', secondKeyOf).mapValues(
      (baton, _, { time }) => ({
        ...baton,
        time,
      }),
    )
    twice.to('relayed', { value: json() })
    twice.insert('batons', { row: (baton) => baton })
    const windows = twice
      .groupByKey()
      .windowedBy(tumbling(`${WINDOW_MS}ms`, { grace: '0s' }))
      .count('windows')
    windows
      .finals()
      .toStream()
      .insert('finals', { row: (count, { key, start }) => ({ key, start, count }) })
    windows.late().insert('late', { row: (_, { key, start }) => ({ key, start }) })
    const { fired } = twice.process('reminders', {
      outputs: { fired: output<string>() },
      onRecord(baton, { setTimer }) {
        setTimer(`event ${idOf(baton)}`, `${REMINDER_MS}ms`)
        setTimer(`wall ${idOf(baton)}`, `${REMINDER_MS}ms`, 'wall')
      },
      onTimer: (id, { emit }) => emit.fired(id),
    })
    fired.insert('fired', { row: (id) => ({ id }) })
    batons.filter(({ mishap }) => passes(mishap, 'throws in a branch'))
    once.filter(({ mishap }) => passes(mishap, 'throws in add'))
    twice.filter(({ mishap }) => passes(mishap, 'throws downstream'))
  })
}
