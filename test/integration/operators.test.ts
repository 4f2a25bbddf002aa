import { expect, test } from 'vitest'
import { bytes, Decimal, json, nullable, text } from '../../src/index.ts'
import { freshFolder } from '../support/millrace.ts'
import { freshTopic } from '../support/shared-servers.ts'
import { application, record } from './application.ts'

const KEYED = 'create table latest (id text primary key, n bigint);'
const LOG = 'create table log (seq serial, id text, n bigint);'
const keyed = { key: 'id', row: (n) => ({ n }) }
const logged = { row: (n, id) => ({ id, n }) }

test('a table emits every update, and deletes a key that is filtered out or mapped or folded to null', async () => {
  const app = await application(KEYED + LOG)
  const sent = { over: [1, 200], mapped: [1, 12], folded: [5, 0], again: [5, 0, 2], odd: [1, -7, 2] }
  await app.send(Object.entries(sent).flatMap(([key, values]) => values.map((n) => record(key, { n }))))
  await app.drain((t) => {
    const sums = t
      .stream(app.topic, { value: json() })
      .mapValues((value) => value.n)
      .filter((n) => n >= 0)
      .groupByKey()
      .aggregate('sums', Number, (sum, n) => (n === 0 ? null : sum + n))
    sums
      .filter((sum) => sum < 100)
      .mapValues((sum) => (sum === 13 ? null : 10 * sum))
      .upsert('latest', keyed)
    sums.toStream().insert('log', logged)
  })
  expect(await app.rows('select * from latest order by id')).toEqual([
    ['again', 20],
    ['odd', 30],
  ])
  expect((await app.rows('select n from log order by seq')).flat()).toEqual([1, 201, 1, 13, 5, 5, 2, 1, 3])
  expect(await app.deadLetters()).toEqual([])
})

test.each([
  [
    'passes callbacks by',
    json(),
    [1, 2],
    [
      ['a', 1],
      ['b', 2],
    ],
  ],
  [
    'is seen through nullable',
    nullable(json()),
    [1, 2, null],
    [
      ['a', 1],
      ['b', 2],
      ['a', null],
    ],
  ],
])('a tombstone deletes, is not counted, and %s', async (_, value, seenValues, log) => {
  const app = await application(`${KEYED + LOG} create table counts (like latest including all)`)
  await app.send([record('a', 1), record('b', 2), record('a', null)])
  const seen = []
  await app.drain((t) => {
    const stream = t.stream(app.topic, { value }).filter((n) => seen.push(n) > 0)
    stream.mapValues((n) => n).upsert('latest', keyed)
    stream.insert('log', logged)
    stream.groupByKey().count('counts').upsert('counts', keyed)
  })
  expect(seen).toEqual(seenValues)
  expect(await app.rows('select * from latest')).toEqual([['b', 2]])
  expect(await app.rows('select id, n from log order by seq')).toEqual(log)
  expect(await app.rows('select * from counts order by id')).toEqual([
    ['a', 1],
    ['b', 1],
  ])
})

test('a keyless record can be inserted, and is a dead letter where a key is needed', async () => {
  const app = await application(KEYED + LOG)
  await app.send([record(null, 1), record(null, 2), record(null, 3), record('', 3)])
  await app.drain((t) => {
    const stream = t.stream(app.topic, { value: json() })
    stream.insert('log', logged)
    stream
      .filter((n) => n === 2)
      .groupByKey()
      .count('counts')
    stream.filter((n) => n === 3).upsert('latest', keyed)
  })
  expect(await app.rows('select id, n from log order by seq')).toEqual([
    [null, 1],
    ['', 3],
  ])
  expect(await app.rows('select * from latest')).toEqual([['', 3]])
  expect(await app.deadLetters()).toMatchObject([
    { offset: 1, key: null, code: 'KEY_MISSING', step: 'count counts' },
    { offset: 2, key: null, code: 'KEY_MISSING', step: 'upsert latest' },
  ])
})

const long = 'k'.repeat(20_000)
test.each([
  ['text', text(), ['a', 'A', 'é', 'e\u0301', '😀', ''], (key) => key],
  ['long text', text(), [`${long}a`, `${long}b`, long], (key) => key],
  ['bytes', bytes(), [[0xff], [0xfe], [0], [0, 0], []].map((key) => Buffer.from(key)), (key) => key],
  ['JSON', json(), ['1', '"1"', '[1]', '{"a":1,"b":2}', 'true'], (key) => JSON.stringify(key)],
])('%s keys stay apart in memory, on disk and through a restore', async (_, key, keys, encode) => {
  const app = await application('create table log (seq serial, id bytea, n bigint)')
  const define = (t) =>
    t
      .stream(app.topic, { key, value: text() })
      .groupByKey()
      .count('counts')
      .toStream()
      .insert('log', { row: (n, id) => ({ id: Buffer.from(encode(id)), n }) })
  for (const folder of [undefined, undefined, freshFolder()]) {
    await app.send(keys.map((id) => record(id, 0)))
    await app.drain(define, {}, folder)
  }
  const expected = [1, 2, 3].flatMap((n) => keys.map((id) => [Buffer.from(id), n]))
  expect(await app.rows('select id, n from log order by seq')).toEqual(expected)
})

test('JSON keys that differ only in spelling are one key', async () => {
  const app = await application('create table lines (a int, b int, n int, primary key (b, a))')
  await app.send([record('{"a":1,"b":2}', 0), record('{ "b": 2.0, "a": 1 }', 0), record('{"a":2,"b":1}', 0)])
  await app.drain((t) =>
    t
      .stream(app.topic, { key: json(), value: text() })
      .groupByKey()
      .count('counts')
      .upsert('lines', { ...keyed, key: (key) => key }),
  )
  expect(await app.rows('select * from lines order by a')).toEqual([
    [1, 2, 2],
    [2, 1, 1],
  ])
})

test('64-bit integers and decimals are exact through key, state, a restore and the table', async () => {
  const app = await application('create table sums (id bigint primary key, n bigint, amount numeric)')
  const ids = ['9007199254740992', '9007199254740993', '9223372036854775807']
  for (const folder of [freshFolder(), freshFolder()]) {
    await app.send(
      ids.map((key) => ({ key, value: '{"n":4611686018427387903,"amount":0.10000000000000001}' })),
    )
    const define = (t) =>
      t
        .stream(app.topic, { key: json(), value: json() })
        .groupByKey()
        .aggregate(
          'sums',
          () => ({ n: 1n, amount: new Decimal(0) }),
          (sum, { n, amount }) => ({ n: sum.n + n, amount: sum.amount.plus(amount) }),
        )
        .upsert('sums', { key: 'id', row: (sum) => sum })
    await app.drain(define, {}, folder)
  }
  expect(await app.rows('select id::text, n::text, amount::text from sums order by id')).toEqual(
    ids.map((id) => [id, '9223372036854775807', '0.20000000000000002']),
  )
})

test('meta has the position, the headers, and the time that the source picks', async () => {
  const app = await application('', 2)
  const headers = [
    { key: 'trace', value: Buffer.from([0xff]) },
    { key: 'trace', value: null },
  ]
  await app.send([
    record('a', { at: 5000 }, { partition: 1, headers }),
    record('a', { at: '2024-01-31T00:00:00Z' }, { partition: 1 }),
    record('a', { at: 'never' }, { partition: 1 }),
    record('a', null, { partition: 1, timestamp: 1234 }),
  ])
  const seen = []
  await app.drain((t) =>
    t
      .stream(app.topic, { value: nullable(json()), time: ({ at }) => (at === 5000 ? at : new Date(at)) })
      .filter((_value, _key, meta) => seen.push(meta) > 0),
  )
  const { topic } = app
  expect(seen).toMatchObject([
    { topic, partition: 1, offset: 0, time: 5000, headers },
    { topic, partition: 1, offset: 1, time: Date.UTC(2024, 0, 31), headers: [] },
    { topic, partition: 1, offset: 3, time: 1234 },
  ])
  expect(await app.deadLetters()).toMatchObject([{ offset: 2, step: 'time', code: 'TIME_INVALID' }])
})

test("from: 'latest' skips only what its topic held at the first start", async () => {
  const app = await application(LOG)
  const other = await freshTopic({ partitions: 3 })
  const define = (t) => {
    t.stream(app.topic, { value: json(), from: 'latest' }).insert('log', logged)
    t.stream(other, { value: json() }).insert('log', logged)
  }
  for (const n of [1, 2]) {
    await Promise.all([app.send([record('latest', n)]), app.send([record('earliest', n)], other)])
    await app.drain(define)
  }
  expect(await app.rows('select id, n from log order by id, n')).toEqual([
    ['earliest', 1],
    ['earliest', 2],
    ['latest', 2],
  ])
})

test.each([
  ['a callback', (t, topic) => t.stream(topic, { value: json() }).filter(() => Promise.resolve(false))],
  ['a row', (t, topic) => t.stream(topic, { value: json() }).insert('log', { row: () => Promise.reject() })],
])('%s that returns a promise stops the task, and makes no dead letter', async (_, define) => {
  const app = await application(LOG)
  await app.send([record('a', 1)])
  await expect(app.drain((t) => define(t, app.topic))).rejects.toMatchObject({ code: 'CALLBACK_ASYNC' })
  expect(await app.deadLetters()).toEqual([])
})
