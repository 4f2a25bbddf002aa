import { hopping, session, sliding, text, tumbling } from '../../../src/index.ts'
import type { Agreement, Input, Suite } from '../case.ts'
import { randomInput, records, TEXT } from '../inputs.ts'
import { ADDERS, cogrouped } from './tables.ts'

const [SIZE, GAP, GRACE] = [10, 4, 5]
const grace = `${GRACE}ms`
const TUMBLING = tumbling(`${SIZE}ms`, { grace })
const HOPPING = hopping(`${SIZE}ms`, { advance: '4ms', grace })
const SLIDING = sliding(`${SIZE}ms`, { grace })
const SESSION = session(`${GAP}ms`, { grace })

const add = ADDERS.plus
const merge = (one, other) => one + other
const by = (t, windows) => t.stream('in', TEXT).groupByKey().windowedBy(windows)
const listed = (t, windows) => by(t, windows).aggregate('totals', () => '', add)
const sessions = (t, initial = '') => by(t, SESSION).aggregate('totals', () => initial, add, merge)
const counted = (windows) => (t) => by(t, windows).count('totals')

const writing = (build) => (t) =>
  build(t)
    .toStream()
    .mapValues(String)
    .to('out', { key: { ...text(), encoder: () => keyBytes }, value: text() })
const keyBytes = ({ key, start, end }) => Buffer.from(`${key} ${start} ${end}`)

/** Leaves out the records that a row of the manual is about. `seen` is the latest time of those that stay. */
function without(input: Input[], differs: (record: Input, seen: number) => boolean): Input[] {
  let seen = 0
  return input.filter((record) => {
    const isCounted = record.key !== null && record.value !== null
    // "Which records move time": Kafka Streams keeps a time for each operator.
    if (!isCounted) return record.time <= seen
    if (differs(record, seen)) return false
    seen = Math.max(seen, record.time)
    return true
  })
}

const LAGS = [0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 9, 10, 14, 15, 16, 30]
const disorderly = (random, shape) =>
  randomInput(random, { records: 160, lags: LAGS, nullValues: 0, ...shape })

const forGrid = (random, shape) => without(disorderly(random, shape), () => false)

/** "A record in a closed sliding window". */
const forSliding = (random, shape) =>
  without(
    disorderly(random, { nullValues: 0.05, ...shape }),
    ({ time }, seen) => time < seen - GRACE && time + SIZE >= seen - GRACE,
  )

/** "A record near a closed session": all but those within grace, and those that touch no other record. */
function forSessions(random, shape) {
  const input = disorderly(random, { keys: ['a', 'b'], steps: [0, 0, 1, 1, 2, 3, 4, 5, 9], ...shape })
  const isAlone = (record) =>
    input.every(
      (other) => other === record || other.key !== record.key || Math.abs(other.time - record.time) > GAP,
    )
  return without(input, (record, seen) => record.time < seen - GRACE && !isAlone(record))
}

const windows = (java, input, build, shape = {}): Agreement => ({
  name: java,
  java,
  input: (random) => input(random, shape),
  millrace: writing(build),
})

/** Each operator of a cogroup has a time of its own in Kafka Streams, so no record here is late. */
const TWO_TOPICS = { topics: ['in', 'other'], lags: [0, 0, 1, 2, 5] }

const suppressed = (t) =>
  t.table('in', { value: text() }).suppress('quiet', '10ms').toStream().to('out', TEXT)

export default {
  java: 'WindowCases',
  agreements: [
    { ...windows('tumblingCount', forGrid, counted(TUMBLING)), refusesAlike: true },
    {
      ...windows('tumblingWithoutGrace', forGrid, (t) =>
        by(t, tumbling('10ms', { grace: '0ms' })).reduce('totals', add),
      ),
      refusesAlike: true,
    },
    windows('tumblingDeletes', forGrid, (t) =>
      by(t, TUMBLING).aggregate(
        'totals',
        () => '',
        (total, value, key) => (value.includes('z') ? null : total + key + value),
      ),
    ),
    windows('tumblingFinals', forGrid, (t) => listed(t, TUMBLING).finals()),
    windows('tumblingByNewKey', forGrid, (t) =>
      t
        .stream('in', TEXT)
        .groupBy('by-initial', (value) => value[0])
        .windowedBy(TUMBLING)
        .count('totals'),
    ),
    windows(
      'tumblingCogroup',
      forGrid,
      (t) =>
        cogrouped(t)
          .windowedBy(TUMBLING)
          .aggregate('totals', () => '', ADDERS),
      TWO_TOPICS,
    ),
    windows('hopping', forGrid, (t) => listed(t, HOPPING)),
    windows('hoppingFinals', forGrid, (t) => listed(t, HOPPING).finals()),
    windows('sliding', forSliding, (t) => listed(t, SLIDING)),
    windows('slidingCount', forSliding, counted(SLIDING), { keys: ['a'], steps: [0, 1, 5, 9, 10, 11, 12] }),
    windows('slidingReduce', forSliding, (t) => by(t, SLIDING).reduce('totals', add)),
    windows('slidingFinals', forSliding, (t) => listed(t, SLIDING).finals()),
    windows(
      'slidingCogroup',
      forSliding,
      (t) =>
        cogrouped(t)
          .windowedBy(SLIDING)
          .aggregate('totals', () => '', ADDERS),
      TWO_TOPICS,
    ),
    { ...windows('session', forSessions, sessions), refusesAlike: true },
    windows('sessionCount', forSessions, counted(SESSION)),
    windows('sessionReduce', forSessions, (t) => by(t, SESSION).reduce('totals', add)),
    windows('sessionFinals', forSessions, (t) => sessions(t).finals()),
    windows(
      'sessionCogroup',
      forSessions,
      (t) =>
        cogrouped(t)
          .windowedBy(SESSION)
          .aggregate('totals', () => '', ADDERS, merge),
      TWO_TOPICS,
    ),
    {
      name: 'suppress',
      java: 'suppress',
      input: (random) => randomInput(random, { nullKeys: 0 }),
      millrace: suppressed,
    },
  ],
  differences: [
    {
      name: 'A late record',
      java: 'tumblingCount',
      millrace: writing(counted(TUMBLING)),
      input: records(['a', 'x', 115], ['a', 'y', 109]),
      streamsGives: [['a 110 120', '1', 115]],
      millraceGives: [['a 110 120', '1', 115]],
      deadLetters: ['LATE'],
    },
    {
      name: 'A record dated far ahead',
      java: 'tumblingCount',
      millrace: writing(counted(TUMBLING)),
      input: records(['a', 'x', 4e12], ['a', 'y', 100]),
      streamsGives: [['a 4000000000000 4000000000010', '1', 4e12]],
      millraceGives: [['a 100 110', '1', 100]],
      deadLetters: ['TIME_IN_FUTURE'],
    },
    {
      name: 'Which records move time',
      java: 'tumblingAfterFilter',
      millrace: writing((t) =>
        t
          .stream('in', TEXT)
          .filter((value) => !value.includes('x'))
          .groupByKey()
          .windowedBy(TUMBLING)
          .count('totals'),
      ),
      input: records(['a', 'x', 200], ['a', 'y', 100]),
      streamsGives: [['a 100 110', '1', 100]],
      millraceGives: [],
      deadLetters: ['LATE'],
    },
    {
      name: 'A tombstone at a window',
      java: 'tumblingCount',
      millrace: writing(counted(TUMBLING)),
      input: records(['a', null, 100]),
      streamsGives: [['a 100 110', '1', 100]],
      millraceGives: [],
    },
    {
      name: 'Windows that start before 1970',
      java: 'hopping',
      millrace: writing((t) => listed(t, HOPPING)),
      input: records(['a', 'x', 3]),
      streamsGives: [['a 0 10', '+x', 3]],
      millraceGives: [
        ['a -4 6', '+x', 3],
        ['a 0 10', '+x', 3],
      ],
    },
    {
      name: 'A record in a closed sliding window',
      java: 'slidingCount',
      millrace: writing(counted(SLIDING)),
      input: records(['b', 'x', 108], ['a', 'x', 100], ['a', 'y', 108]),
      streamsGives: [
        ['b 98 108', '1', 108],
        ['a 98 108', '1', 108],
      ],
      millraceGives: [
        ['b 98 108', '1', 108],
        ['a 98 108', '1', 108],
      ],
      deadLetters: ['LATE'],
    },
    {
      name: 'A record near a closed session',
      java: 'sessionAsShipped',
      millrace: writing(counted(SESSION)),
      input: records(['a', 'x', 100], ['b', 'x', 110], ['a', 'y', 103]),
      streamsGives: [
        ['a 100 100', '1', 100],
        ['b 110 110', '1', 110],
        ['a 103 103', '1', 103],
      ],
      millraceGives: [
        ['a 100 100', '1', 100],
        ['b 110 110', '1', 110],
      ],
      deadLetters: ['LATE'],
    },
    {
      name: "A session's initial value",
      java: 'sessionFromInitial',
      millrace: writing((t) => sessions(t, '0')),
      input: records(['a', 'x', 100], ['a', 'y', 100]),
      streamsGives: [
        ['a 100 100', '0+x', 100],
        ['a 100 100', '00+x+y', 100],
      ],
      millraceGives: [
        ['a 100 100', '0+x', 100],
        ['a 100 100', '0+x+y', 100],
      ],
    },
  ],
} satisfies Suite
