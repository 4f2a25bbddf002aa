import { text } from '../../../src/index.ts'
import type { Agreement, Output, Suite } from '../case.ts'
import { randomInput, records, TEXT } from '../inputs.ts'
import { initial } from './streams.ts'

const rows = (t) => t.table('in', { value: text() })
const grouped = (t) => t.stream('in', TEXT).groupByKey()
const regrouped = (t) => rows(t).groupBy('by-initial', initial)
const writing = (build) => (t) => build(t).mapValues(String).toStream().to('out', TEXT)

export const cogrouped = (t) => t.cogroup({ plus: grouped(t), minus: t.stream('other', TEXT).groupByKey() })
export const ADDERS = {
  plus: (total, value) => `${total}+${value}`,
  minus: (total, value) => `${total}-${value}`,
}

const table = (java, build, shape = {}): Agreement => ({
  name: java,
  java,
  input: (random) => randomInput(random, { keys: ['a', 'b', 'c', 'd', 'e'], ...shape }),
  millrace: writing(build),
})

/** Kafka Streams gives an update the latest time that its key has had since it was last deleted. */
function withLatestTimes(outputs: Output[]): Output[] {
  const latest = new Map()
  return outputs.map(([key, value, time]) => {
    const shown = Math.max(time, latest.get(key) ?? 0)
    latest.set(key, value === null ? 0 : shown)
    return [key, value, shown]
  })
}

function withoutIdleTombstones(outputs: Output[]): Output[] {
  const present = new Set()
  return outputs.filter(([key, value]) => (value === null ? present.delete(key) : present.add(key)))
}

const fold = (java, build, shape = {}): Agreement => ({
  ...table(java, build, shape),
  except: { difference: 'The time of an unwindowed update', rule: withLatestTimes },
})

const count = (t) => grouped(t).count('totals')
const withoutX = (t) => rows(t).filter((value) => !value.includes('x'))

export default {
  java: 'TableCases',
  agreements: [
    { ...table('table', rows), refusesAlike: true },
    {
      ...table('filter', withoutX),
      except: { difference: "A row that fails a table's filter again", rule: withoutIdleTombstones },
    },
    table('mapValues', (t) =>
      rows(t).mapValues((value, key) => (value.includes('x') ? null : `${key}:${value}`)),
    ),
    table('toTable', (t) => t.stream('in', TEXT).toTable('rows')),
    table('toTableByNewKey', (t) => t.stream('in', TEXT).selectKey(initial).toTable('rows')),
    { ...table('count', count, { lags: [0] }), name: 'count, in order' },
    fold('count', count),
    fold('reduce', (t) =>
      grouped(t).reduce('totals', (total, value) => (value.includes('z') ? null : `${total}+${value}`)),
    ),
    fold('aggregate', (t) =>
      grouped(t).aggregate(
        'totals',
        () => '0',
        (total, value, key) => (value.includes('z') ? null : total + key + value),
      ),
    ),
    fold('groupBy', (t) => t.stream('in', TEXT).groupBy('by-initial', initial).count('totals')),
    fold('cogroup', (t) => cogrouped(t).aggregate('totals', () => '0', ADDERS), { topics: ['in', 'other'] }),
    fold('countRows', (t) => regrouped(t).count('totals')),
    fold('reduceRows', (t) => regrouped(t).reduce('totals', ADDERS.plus, ADDERS.minus)),
    fold('aggregateRows', (t) =>
      regrouped(t).aggregate(
        'totals',
        () => '0',
        ADDERS.plus,
        (total, value) => (total.length > 20 ? null : `${total}-${value}`),
      ),
    ),
    fold('countFilteredRows', (t) =>
      withoutX(t)
        .groupBy('all', () => 'all')
        .count('totals'),
    ),
  ],
  differences: [
    {
      name: 'The time of an unwindowed update',
      java: 'count',
      millrace: writing(count),
      input: records(['a', 'x', 9], ['a', 'y', 5]),
      streamsGives: [
        ['a', '1', 9],
        ['a', '2', 9],
      ],
      millraceGives: [
        ['a', '1', 9],
        ['a', '2', 5],
      ],
    },
    {
      name: 'No key, at a stateful step',
      java: 'count',
      millrace: writing(count),
      input: records([null, 'x', 1]),
      streamsGives: [],
      millraceGives: [],
      deadLetters: ['KEY_MISSING'],
    },
    {
      name: "A row that fails a table's filter again",
      java: 'filter',
      millrace: writing(withoutX),
      input: records(['a', 'y', 1], ['a', 'x', 2], ['a', 'x', 3]),
      streamsGives: [
        ['a', 'y', 1],
        ['a', null, 2],
      ],
      millraceGives: [
        ['a', 'y', 1],
        ['a', null, 2],
        ['a', null, 3],
      ],
    },
  ],
} satisfies Suite
