import { text } from '../../../src/index.ts'
import type { Agreement, Input, Suite } from '../case.ts'
import { randomInput, records, TEXT } from '../inputs.ts'
import { initial } from './streams.ts'

const pair = (left, right) => `${left}+${right}`
const WITHIN = { within: '6ms', grace: '5ms' }
const SKEWED = { ...WITHIN, within: { before: '3ms', after: '6ms' } }
const BY_INITIAL = { on: initial }

const stream = (t, topic = 'in') => t.stream(topic, TEXT)
const table = (t, topic = 'other', options = {}) => t.table(topic, { value: text(), ...options })
const streams = (type, options) => (t) => stream(t)[type]('join', stream(t, 'other'), pair, options)
const lookups = (type, rows, options) => (t) => stream(t)[type]('join', rows(t), pair, options)
const tables = (type, options) => (t) => table(t, 'in')[type]('join', table(t), pair, options).toStream()
const global = (t) => t.globalTable('other', { value: text() })
const versioned = (history) => (t) => table(t, 'other', { history })
const writing = (build) => (t) => build(t).to('out', TEXT)

/** Each kind of result has a topic, since the order between the kinds differs. */
const sorting = (build) => (t) => {
  const { left, right, rest } = build(t).split({
    left: (value) => value.endsWith('+null'),
    right: (value) => value.startsWith('null+'),
  })
  rest.to('out', TEXT)
  left.to('out2', TEXT)
  right.to('out3', TEXT)
}

const agreeing = (java, millrace, shape = {}, adapt = (input) => input): Agreement => ({
  name: java,
  java,
  millrace,
  input: (random) => adapt(randomInput(random, { topics: ['in', 'other'], keys: ['x', 'y', 'z'], ...shape })),
})

/** Kafka Streams leaves out some tombstones for keys that had no row. */
function deletingOnlyRows(input: Input[]): Input[] {
  const present = new Set()
  return input.filter(({ topic, key, value }) =>
    value === null ? present.delete(topic + key) : present.add(topic + key),
  )
}

const IN_GRACE = { lags: [0, 0, 0, 1, 2, 3, 4] }
const IN_WINDOW = { lags: [0, 0, 0, 1, 2, 3], nullKeys: 0, nullValues: 0 }
const IN_ORDER = { lags: [0], nullValues: 0.25 }

export default {
  java: 'JoinCases',
  agreements: [
    agreeing('streams', writing(streams('join', WITHIN)), IN_GRACE),
    agreeing('streamsSkewed', writing(streams('join', SKEWED)), IN_GRACE),
    agreeing(
      'streamWithItself',
      writing((t) => {
        const both = stream(t)
        return both.join('join', both, pair, WITHIN)
      }),
      { ...IN_GRACE, topics: ['in'] },
    ),
    agreeing('streamsLeft', sorting(streams('leftJoin', SKEWED)), IN_WINDOW),
    agreeing('streamsOuter', sorting(streams('outerJoin', SKEWED)), IN_WINDOW),
    {
      ...agreeing('streamsOuterUnsorted', writing(streams('outerJoin', WITHIN)), {
        steps: [0],
        lags: [0],
        nullKeys: 0.3,
        records: 40,
      }),
      name: 'an outer join of records without keys',
    },
    agreeing('streamTable', writing(lookups('join', table))),
    agreeing('streamTableLeft', writing(lookups('leftJoin', table))),
    agreeing(
      'streamTableByNewKey',
      writing((t) => {
        const rows = table(t)
          .filter((value) => !value.includes('x'))
          .mapValues((value) => `${value}!`)
        return stream(t).selectKey(initial).leftJoin('join', rows, pair)
      }),
    ),
    agreeing('streamVersioned', writing(lookups('leftJoin', versioned('40ms')))),
    agreeing('streamVersionedWithGrace', writing(lookups('leftJoin', versioned('1s'), { grace: '8ms' })), {
      nullKeys: 0,
      nullValues: 0,
    }),
    agreeing('global', writing(lookups('join', global, BY_INITIAL))),
    agreeing('globalLeft', writing(lookups('leftJoin', global, BY_INITIAL))),
    agreeing('tables', writing(tables('join')), IN_ORDER),
    agreeing('tablesLeft', writing(tables('leftJoin')), IN_ORDER, deletingOnlyRows),
    agreeing('tablesOuter', writing(tables('outerJoin')), IN_ORDER, deletingOnlyRows),
    agreeing('foreignKey', writing(tables('join', BY_INITIAL)), IN_ORDER),
    agreeing('foreignKeyLeft', writing(tables('leftJoin', BY_INITIAL)), IN_ORDER),
  ],
  differences: [
    {
      name: 'A late record in a join of streams',
      java: 'streams',
      millrace: writing(streams('join', WITHIN)),
      input: records(['k', 'a', 100, 'other'], ['j', 'b', 112], ['k', 'c', 100]),
      streamsGives: [['k', 'c+a', 100]],
      millraceGives: [],
      deadLetters: ['LATE'],
    },
    {
      name: 'An unmatched record within grace',
      java: 'streamsOuterUnsorted',
      millrace: writing(streams('outerJoin', WITHIN)),
      input: records(['j', 'a', 110], ['k', 'b', 100], ['k', 'c', 105, 'other']),
      streamsGives: [
        ['k', 'b+null', 100],
        ['k', 'b+c', 105],
      ],
      millraceGives: [['k', 'b+c', 105]],
    },
    {
      name: 'The record that closes a join window',
      java: 'streamsOuterUnsorted',
      millrace: writing(streams('outerJoin', WITHIN)),
      input: records(['j', 'a', 100], ['k', 'b', 110], ['k', 'c', 112, 'other']),
      streamsGives: [
        ['j', 'a+null', 100],
        ['k', 'b+c', 112],
      ],
      millraceGives: [
        ['k', 'b+c', 112],
        ['j', 'a+null', 100],
      ],
    },
    {
      name: 'The time of a joined row',
      java: 'tables',
      millrace: writing(tables('join')),
      input: records(['k', 'a', 20], ['k', 'b', 10, 'other']),
      streamsGives: [['k', 'a+b', 20]],
      millraceGives: [['k', 'a+b', 10]],
    },
    {
      name: 'A tombstone for a joined row that was not there',
      java: 'foreignKeyAsShipped',
      millrace: writing(tables('join', BY_INITIAL)),
      input: records(['k', 'x1', 10], ['k', null, 20]),
      streamsGives: [['k', null, 20]],
      millraceGives: [],
    },
    {
      name: "A record before a table's history",
      java: 'streamVersioned',
      millrace: writing(lookups('leftJoin', versioned('40ms'))),
      input: records(['k', 'a', 10, 'other'], ['k', 'b', 100, 'other'], ['k', 'c', 100], ['k', 'd', 20]),
      streamsGives: [
        ['k', 'c+b', 100],
        ['k', 'd+null', 20],
      ],
      millraceGives: [['k', 'c+b', 100]],
      deadLetters: ['LATE'],
    },
    {
      name: 'An earlier version of a row',
      java: 'versionedUpdates',
      millrace: writing((t) => versioned('40ms')(t).toStream()),
      input: records(['k', 'b', 20, 'other'], ['k', 'a', 10, 'other']),
      streamsGives: [
        ['k', 'b', 20],
        ['k', 'a', 10],
      ],
      millraceGives: [['k', 'b', 20]],
    },
  ],
} satisfies Suite
