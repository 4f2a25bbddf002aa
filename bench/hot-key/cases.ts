import {
  calendar,
  hopping,
  json,
  type Stream,
  session,
  sliding,
  type TopologyBuilder,
  tumbling,
} from '../../src/index.ts'

const DAY = 86_400_000
const value = json<string>()
const GRACE = { grace: '110000d' } as const

/** An entry's key, and its number among all entries. */
export interface Entry {
  key: string
  index: number
}

export interface Sent {
  key: string
  value: string
  time: number
}

export interface Phase {
  name: string
  topic: string
  /** One record for each entry in order, for some entries at random, for each key, or one in all. */
  each: 'entry' | 'pick' | 'key' | 'once'
  record(entry: Entry): Sent
  /** How many results it must give for each entry, or for each pick. Unless given, there are some. */
  results?: number
}

interface Results {
  peek(look: () => void): unknown
}

export interface Case {
  build(t: TopologyBuilder): Results
  phases: Phase[]
}

const at =
  (stepMs: number, plusMs = 0) =>
  ({ key, index }: Entry): Sent => ({ key, value: 'a', time: index * stepMs + plusMs })

const afterAll = (): Sent => ({ key: 'other', value: 'a', time: 300_000 * DAY })
const pair = (left: string, right: string): string => left + right

function streams(within: '0ms' | '1d', phases: Phase[]): Case {
  return {
    build: (t) =>
      t.stream('left', { value }).join('join', t.stream('right', { value }), pair, { within, ...GRACE }),
    phases: [
      { name: 'add', topic: 'left', each: 'entry', record: at(10), results: 0 },
      ...phases,
      { name: 'evict', topic: 'left', each: 'once', record: afterAll, results: 0 },
    ],
  }
}

/** Each entry is a record in windows of its own. */
function windows(count: (records: Stream<string, string>) => Results, stepMs = 100): Case {
  return {
    build: (t) => count(t.stream('left', { value })),
    phases: [
      { name: 'add', topic: 'left', each: 'entry', record: at(stepMs) },
      { name: 'update', topic: 'left', each: 'pick', record: at(stepMs, 1) },
      { name: 'evict', topic: 'left', each: 'once', record: afterAll },
    ],
  }
}

const row = ({ key, index }: Entry): Sent => ({ key: `row-${index}`, value: key, time: 0 })

export const CASES: Record<string, Case> = {
  'stream-stream-wide': streams('1d', [
    { name: 'insert', topic: 'left', each: 'pick', record: at(10, 1), results: 0 },
  ]),
  'stream-stream': streams('0ms', [
    { name: 'match', topic: 'right', each: 'pick', record: at(10), results: 1 },
  ]),
  'foreign-key': {
    build: (t) =>
      t
        .table('left', { value })
        .join('join', t.table('right', { value }), pair, { on: (key) => key })
        .toStream(),
    phases: [
      { name: 'subscribe', topic: 'left', each: 'entry', record: row, results: 0 },
      { name: 'fan out', topic: 'right', each: 'key', record: at(0), results: 1 },
      { name: 'update', topic: 'left', each: 'pick', record: row },
    ],
  },
  versioned: {
    build: (t) =>
      t.stream('left', { value }).join('join', t.table('right', { value, history: GRACE.grace }), pair),
    phases: [
      { name: 'add', topic: 'right', each: 'entry', record: at(10), results: 0 },
      { name: 'look up', topic: 'left', each: 'pick', record: at(10, 5), results: 1 },
      { name: 'insert', topic: 'right', each: 'pick', record: at(10, 1), results: 0 },
      { name: 'prune', topic: 'left', each: 'once', record: afterAll, results: 0 },
    ],
  },
  tumbling: windows((records) =>
    records.groupByKey().windowedBy(tumbling('10ms', GRACE)).count('count').toStream(),
  ),
  hopping: windows((records) =>
    records
      .groupByKey()
      .windowedBy(hopping('10ms', { advance: '5ms', ...GRACE }))
      .count('count')
      .toStream(),
  ),
  calendar: windows(
    (records) =>
      records
        .groupByKey()
        .windowedBy(calendar('day', { zone: 'UTC', ...GRACE }))
        .count('count')
        .toStream(),
    DAY,
  ),
  sliding: windows((records) =>
    records.groupByKey().windowedBy(sliding('10ms', GRACE)).count('count').toStream(),
  ),
  session: windows((records) =>
    records.groupByKey().windowedBy(session('10ms', GRACE)).count('count').toStream(),
  ),
}
