import { json, type Stream, type Topology, topology } from '../../../src/index.ts'
import type { Event } from './input.ts'

interface Total {
  sum: number
  /** Depends on the order of every amount so far. */
  fold: number
  recent: number[]
  ballast: string
  mishap: string
}

/** Callbacks as careless as P5 allows: they share objects, change them in place, and throw halfway. */
export function carelessTopology(topics: string[], onEvent: () => void): Topology {
  return topology('simulation', (t) => {
    for (const topic of topics) {
      const events = t.stream(topic, { value: json<Event>() }).filter((event) => {
        onEvent()
        return event.act !== 'skip'
      })
      recordSeen(events)
      keepTotals(events, topic)
      events
        .groupByKey()
        .count(`${topic}-counts`)
        .upsert('counts', { key: 'key', row: (count) => ({ count }) })
      events.filter((event) => passes(event.mishap, 'throws in a branch'))
    }
  })
}

function recordSeen(events: Stream<string, Event>): void {
  const reused = {}
  events.insert('seen', {
    row: ({ amount, mishap }, _, { offset }) =>
      Object.assign(reused, { offset, amount, rejected: mishap === 'rejected by seen' }),
  })
}

function keepTotals(events: Stream<string, Event>, topic: string): void {
  const initial: Total = { sum: 0, fold: 0, recent: [], ballast: '', mishap: '' }
  const totals = events.groupByKey().aggregate(`${topic}-totals`, () => initial, add)
  totals.upsert('totals', {
    key: 'key',
    row: ({ sum, fold, recent, mishap }) => ({
      sum,
      fold,
      recent,
      rejected: mishap === 'rejected by totals',
    }),
  })
  totals.toStream().insert('history', {
    row: ({ fold, mishap }, _, { offset }) => ({ offset, fold, refused: mishap === 'refused' }),
  })
  totals.filter((total) => {
    total.sum = total.fold = -1
    total.recent.fill(-1)
    return passes(total.mishap, 'throws downstream')
  })
}

function add(total: Total, event: Event): Total | null {
  total.sum += event.amount
  total.fold = (31 * total.fold + event.amount + total.ballast.length) % 1_000_003
  if (total.recent.push(event.amount) > 3) total.recent.shift()
  total.ballast = 'x'.repeat(event.ballast)
  total.mishap = event.mishap ?? ''
  passes(event.mishap, 'throws in add')
  return event.act === 'reset' ? null : total
}

export function passes(mishap: string | undefined, fatal: Event['mishap']): boolean {
  if (mishap === fatal) throw new Error(mishap)
  return true
}
