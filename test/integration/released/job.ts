// The application whose stored forms are kept as fixtures. Fixtures hold its results, so only add to it.
import {
  calendar,
  Decimal,
  hopping,
  Instant,
  json,
  keyedOutput,
  keyValueStore,
  session,
  sessionStore,
  sliding,
  type Topology,
  topology,
  tumbling,
  versionedStore,
  windowStore,
} from '../../../src/index.ts'

export const APPLICATION = 'released'
export const PARTITIONS = 2
export const START: number = Date.UTC(2026, 0, 5)
export const SOURCES: string[] = ['events', 'others', 'rows', 'owners', 'versions', 'prices', 'guarded']
export const TABLES: string[] = ['seen', 'latest', 'versioned', 'paid']

const SETUP = `create table seen (step text, key text, value text);
  create table latest (step text, key text, value text, primary key (step, key));
  create table versioned (id text primary key, version int);
  create table paid (n int)`

const KEYS = ['ann', 'bob', 'cy', 'dée', 'e'.repeat(600)]

/** The records of one topic in one of four rounds, each of 20 s in event time. */
export function round(topic: string, number: number): { key: string; value: object; timestamp: number }[] {
  if (topic === 'prices' && number > 0) return []
  const skew = SOURCES.indexOf(topic)
  return Array.from({ length: 14 }, (_, index) => {
    const n = 14 * number + index
    const timestamp = START + 20_000 * number + 1400 * index + 37 * skew - (n % 5 === 4 ? 2000 : 0)
    return { key: KEYS[(n * n + (n >> 2) + skew) % KEYS.length]!, value: { n }, timestamp }
  })
}

export interface Circumstances {
  /** Before the release stops, some calls never end and some records throw, and the feeds have less to read. */
  isMended: boolean
  /** What the file feed reads. */
  folder: string
}

const show = (value): string =>
  JSON.stringify(value, (_, part) =>
    typeof part === 'bigint' ? `${part}n` : part instanceof Map || part instanceof Set ? [...part] : part,
  ).replace(/(.)\1{20,}/g, (run, letter) => `${letter}*${run.length}`)
const seen = (step, stream) =>
  stream.insert('seen', { row: (value, key) => ({ step, key: show(key), value: show(value) }) })
const latest = (step, table) =>
  table.upsert('latest', {
    key: (key) => ({ step, key: show(key) }),
    row: (value) => ({ value: show(value) }),
  })
const pair = (left, right) => [left?.n ?? null, right?.n ?? null]
const sum = (total, { n }) => total + n

/** Has every kind of store. */
export function job({ isMended, folder }: Circumstances): Topology {
  return topology(APPLICATION, (t) => {
    t.setup(SETUP)
    const value = json<{ n: number }>()
    const [events, others] = [t.stream('events', { value }), t.stream('others', { value })]
    addAggregates(events, others, t)
    addWindows(events)
    addProcessor(events)
    addJoins(events, others, t)
    addSinks(events)

    const call = ({ n }) => (isMended || n < 20 ? n + 1 : new Promise(() => {}))
    seen(
      'calls',
      others.mapAsync('calls', async (event) => call(event), { timeout: '1h' }),
    )

    const guarded = t.stream('guarded', { value, onDeadLetter: 'hold-key' }).peek(({ n }) => {
      if (n === 9 && !isMended) throw new Error('not yet')
    })
    latest(
      'held',
      guarded.groupByKey().aggregate(
        'in-order',
        () => [],
        (all, { n }) => [...all, n],
      ),
    )

    const items = (after) => [1, 2, 3, 4, 5].slice(after, isMended ? 5 : 3).map((n) => ({ n }))
    const page = (after) => ({ items: items(after).slice(0, 2), next: items(after)[1]?.n })
    t.poll('pages', { to: 'polled', start: 0, page })
    t.files('files', { to: 'filed', from: folder, value, settle: '0s' })
    for (const topic of ['polled', 'filed']) seen(topic, t.stream(topic, { value }))
  })
}

function addAggregates(events, others, t): void {
  const grouped = events.groupByKey()
  latest('count', grouped.count('count'))
  latest(
    'numbers',
    grouped.aggregate(
      'numbers',
      () => ({ sum: 0, half: 0.5 }),
      (total, { n }) => ({ sum: total.sum + n, half: total.half + n / 2 }),
    ),
  )
  const exact = ({ n }) => ({
    big: 2n ** 63n,
    money: new Decimal('0.10'),
    at: new Instant(START, n),
    day: new Date(START),
    bytes: Buffer.of(n),
    tags: new Map([[n, new Set(['é'])]]),
  })
  latest(
    'exact',
    events
      .mapValues(exact)
      .groupByKey()
      .reduce('exact', (first) => first),
  )
  latest(
    'migrated',
    grouped.aggregate('migrated', () => 0, sum, { version: 2, migrate: { 2: (old) => -old } }),
  )
  // Large enough for a snapshot.
  const ballast = grouped.aggregate(
    'ballast',
    () => '',
    (text) => text || 'x'.repeat(150_000),
  )
  latest(
    'ballast',
    ballast.mapValues((text) => text.length),
  )
  latest(
    'by-object',
    events
      .groupBy('by-object', ({ n }) => ({ odd: n % 2 === 1, parts: [n % 3, 'x'] }))
      .aggregate('object-sums', () => 0, sum),
  )
  latest('by-number', events.groupBy('by-number', ({ n }) => (n % 4) - 1.5).count('number-counts'))
  const asJson = events.selectKey(({ n }) => ({ z: n % 7, a: 'x' })).repartition('as-json', { key: json() })
  latest('by-json', asJson.groupByKey().count('json-counts'))
  latest(
    'cogroup',
    t.cogroup({ a: grouped, b: others.groupByKey() }).aggregate('cogroup', () => 0, { a: sum, b: sum }),
  )
  seen('dedupe', events.dedupe('dedupe', { id: ({ n }) => String(n % 3), keep: '30s' }))
  seen('ttl', grouped.count('ttl', { ttl: '8s' }).toStream())
  seen('suppress', grouped.count('suppressed').suppress('suppress', '10s').toStream())
}

function addWindows(events): void {
  const grace = '5s'
  const kinds = {
    tumbling: tumbling('15s', { grace }),
    hopping: hopping('15s', { advance: '5s', grace }),
    calendar: calendar('day', { zone: 'Europe/Berlin', grace }),
    sliding: sliding('6s', { grace }),
    session: session('5s', { grace: '1s' }),
  }
  for (const [name, windows] of Object.entries(kinds)) {
    const merge = name === 'session' ? [(earlier, later) => earlier + later] : []
    const totals = events
      .groupByKey()
      .windowedBy(windows)
      .aggregate(name, () => 0, sum, ...merge)
    latest(name, totals)
    seen(name, totals.finals().toStream())
  }
  const thirds = events.groupBy('thirds', ({ n }) => `g${n % 3}`).windowedBy(kinds.tumbling)
  seen('repartitioned', thirds.count('repartitioned').finals().toStream())
}

function addProcessor(events): void {
  const keep = '30s'
  const { said } = events.process('process', {
    state: { initial: () => ({ records: 0 }) },
    stores: {
      plain: keyValueStore(),
      windows: windowStore({ keep }),
      sessions: sessionStore({ keep }),
      versions: versionedStore({ keep }),
    },
    outputs: { said: keyedOutput() },
    onRecord({ n }, { key, time, state, stores: { plain, windows, sessions, versions }, setTimer, emit }) {
      const before = [
        [...plain.prefix([key])].length,
        [...windows.range(key)],
        [...sessions.touching(key)],
        versions.get(key, time - 12_000),
      ]
      emit.said(key, [++state.records, ...before])
      plain.put([key, n], n)
      windows.put(key, time, n)
      sessions.put(key, { start: time - 1, end: time }, n)
      versions.put(key, n, time)
      setTimer('silence', '9s')
      if (n === 0) setTimer('wall', '1h', 'wall')
    },
    onTimer: (id, { key, emit }) => emit.said(key, id),
    punctuate: {
      every: '25s',
      run: ({ stores, emit }) => emit.said('tick', [...stores.plain.range()].length),
    },
  })
  seen('process', said)
}

function addJoins(events, others, t): void {
  const value = json()
  const [rows, owners] = [t.table('rows', { value }), t.table('owners', { value })]
  const within = { within: '4s', grace: '5s' }
  seen('streams', events.outerJoin('streams', others, pair, within))
  const crowd = events.flatMapValues(({ n }) => Array.from({ length: n === 26 ? 300 : 0 }, (_, n) => ({ n })))
  const crowded = crowd.join('crowded', others, (left, right) => ({ n: left.n * right.n }), {
    ...within,
    within: '20s',
  })
  latest(
    'crowded',
    crowded.groupByKey().aggregate('crowd-sums', () => 0, sum),
  )
  seen('lookup', events.leftJoin('lookup', rows, pair))
  seen(
    'history',
    events.leftJoin('history', t.table('versions', { value, history: '1m' }), pair, { grace: '5s' }),
  )
  seen(
    'global',
    events.leftJoin('global', t.globalTable('prices', { value }), pair, { on: ({ n }) => KEYS[n % 5] }),
  )
  latest('tables', rows.outerJoin('tables', owners, pair))
  latest('foreign', rows.leftJoin('foreign', owners, pair, { on: ({ n }) => KEYS[n % 5] }))
  latest(
    'regrouped',
    rows
      .groupBy('parity', ({ n }) => `p${n % 2}`)
      .aggregate(
        'regrouped',
        () => 0,
        sum,
        (total, { n }) => total - n,
      ),
  )
  const matches = events
    .filter(({ n }) => n % 13 === 0)
    .match('match', others, { ...within, complete: (_, rights) => rights.length > 1 })
  for (const [name, stream] of Object.entries(matches)) seen(name, stream)
}

function addSinks(events): void {
  events.insert('paid', {
    once: { name: 'paid', id: ({ n }) => n % 40, keep: '36500d' },
    row: ({ n }) => ({ n: n % 40 }),
  })
  events.upsert('versioned', {
    key: ['id'],
    version: 'version',
    deleted: ({ n }) => n % 6 === 0,
    row: ({ n }) => ({ id: `v${n % 12}`, version: n < 28 ? n : n - 40 }),
  })
  events.to('copies', { value: json() })
}
