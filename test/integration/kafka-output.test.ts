import { expect, test } from 'vitest'
import { systemClock } from '../../src/engine/system-clock.ts'
import { avro } from '../../src/formats/avro/index.ts'
import { jsonSchema } from '../../src/formats/json-schema/index.ts'
import { protobuf } from '../../src/formats/protobuf/index.ts'
import { bytes, int32, int64, json, nullable, text } from '../../src/index.ts'
import { PostgresOutbox } from '../../src/postgres/ledger/outbox.ts'
import { migrate } from '../../src/postgres/ledger/schema.ts'
import { reach, read } from '../formats/registry/rig.ts'
import { interop, readByJava } from '../kafka/java/interop.ts'
import { openLog, Reading } from '../kafka/reading.ts'
import { eventually } from '../support/eventually.ts'
import { freshTopic, sharedBrokers } from '../support/shared-servers.ts'
import { application, record } from './application.ts'

const brokers = sharedBrokers()
const T = 1_700_000_000_000

/** Waits for so many committed records, since a transaction is confirmed before its partitions show it. */
async function recordsIn(topic: string, count: number) {
  const { log } = openLog(brokers)
  const reading = new Reading(log, await log.describe(topic))
  await eventually(() => reading.records.length >= count)
  return reading.records
}

test('keys, times, headers and tombstones arrive as the Java producer would have placed them', async () => {
  const app = await application()
  const [ours, javas] = await Promise.all([freshTopic({ partitions: 3 }), freshTopic({ partitions: 3 })])
  const hex = (text: string | null) => (text === null ? '-' : Buffer.from(text).toString('hex'))
  const records = Array.from({ length: 60 }, (_, n) => ({
    key: `ключ${'-'.repeat(n % 4)}${n % 20}`,
    value: n % 7 === 0 ? null : `value ${n}`,
    timestamp: T - (n % 3) * 40 * 86_400_000,
    headers: [
      { key: 'n', value: `${n}` },
      { key: 'n', value: null },
    ].slice(0, n % 3),
  }))
  await app.send(records)
  const sends = records.map(({ key, value, timestamp, headers }) => {
    const fields = [key, value, ...headers.flatMap(Object.values)].map(hex)
    return `send p ${javas} ${timestamp},${fields}`
  })
  await Promise.all([
    interop(brokers, ['producer p', ...sends]),
    app.drain((t) => t.stream(app.topic, { value: text() }).to(ours, { value: text() })),
  ])
  const expected = await readByJava(brokers, javas, 3)
  expect(expected).toHaveLength(60)
  expect(await readByJava(brokers, ours, 3)).toEqual(expected)
})

test('every format reads back what it wrote', async () => {
  const app = await application()
  const point = { x: 7 }
  const cases = [
    [json(), { big: 2n ** 63n, text: '🌊' }],
    [nullable(json()), [1]],
    [text(), 'é'],
    [bytes(), Buffer.from([0, 255])],
    [int32(), -5],
    [int64(), 2n ** 60n],
    [
      avro(undefined, {
        ...reach,
        schema: { type: 'record', name: 'P', fields: [{ name: 'x', type: 'int' }] },
      }),
      point,
    ],
    [protobuf(undefined, { ...reach, schema: 'syntax = "proto3"; message P { int32 x = 1; }' }), point],
    [jsonSchema(undefined, { ...reach, schema: { type: 'object' } }), point],
  ]
  const topics = await Promise.all(cases.map(() => freshTopic()))
  await app.send([record('k', 1)])
  await app.drain((t) => {
    const input = t.stream(app.topic, { value: json() })
    for (const [index, [format, value]] of cases.entries()) {
      input.map(() => [value, value]).to(topics[index], { key: format, value: format })
    }
  })
  expect(await app.deadLetters()).toEqual([])
  for (const [index, [format, value]] of cases.entries()) {
    const records = await recordsIn(topics[index], 1)
    const fields = records.flatMap(({ key, value }) => [read(format, key), read(format, value)])
    expect(await Promise.all(fields)).toEqual([value, value])
  }
})

test('a record that a topic would refuse is a dead letter, and reaches no other topic either', async () => {
  const app = await application()
  const configs = {
    'max.message.bytes': '2000',
    'cleanup.policy': 'compact',
    'message.timestamp.before.max.ms': '3600000',
  }
  const [any, strict] = await Promise.all([freshTopic(), freshTopic({ configs })])
  const fits = Array.from({ length: 5 }, (_, n) => ({ key: 'k', value: `${n}`.repeat(1900) }))
  const refused = [
    { key: 'k', value: 'x'.repeat(2000) },
    { value: 'keyless' },
    { key: 'k', value: 'old', timestamp: T },
  ]
  await app.send([...refused, ...fits])
  await app.drain((t) => {
    const input = t.stream(app.topic, { value: text() })
    for (const topic of [any, strict]) input.to(topic, { value: text() })
  })
  expect((await app.deadLetters()).map(({ code }) => code)).toEqual([
    'RECORD_TOO_LARGE',
    'KEY_MISSING',
    'TIMESTAMP_REFUSED',
  ])
  for (const topic of [any, strict]) {
    expect((await recordsIn(topic, 5)).map(({ value }) => `${value}`)).toEqual(fits.map(({ value }) => value))
  }
})

test('a repartition topic is purged behind the commit, and read on from there', async () => {
  const app = await application('create table counts (key text primary key, n bigint)')
  const define = (t) =>
    t
      .stream(app.topic, { value: json() })
      .groupBy('parity', (n) => `${n % 2}`)
      .count('counts')
      .upsert('counts', { key: 'key', row: (n) => ({ n }) })
  const { log } = openLog(brokers)
  await app.send([1, 2, 3].map((n) => record('k', n)))
  const routine = { ...systemClock, after: (ms, action) => systemClock.after(Math.min(ms, 100), action) }
  const worker = app.start(define, {}, undefined, (edges) =>
    Object.assign(edges, { clock: { ...systemClock, routine } }),
  )
  await eventually(async () => {
    const [bounds] = await log.bounds(await log.describe(`${app.id}-parity-repartition`))
    return bounds.start >= 3
  })
  await worker.stop()

  await app.send([record('k', 4)])
  await app.drain(define)
  expect(await app.rows('select * from counts order by key')).toEqual([
    ['0', 2],
    ['1', 2],
  ])
})

test("a halted task's late word does not undo an operator's acceptance", async () => {
  const app = await application()
  await migrate(app.database, app.id, [])
  const store = new PostgresOutbox(app.id, app.database)
  const standingAfter = (standing) =>
    store.setStanding('1-0', standing).then(() => app.rows('select standing from millrace.outbox_marks'))
  expect(await standingAfter('disputed')).toEqual([['disputed']])
  await app.rows("update millrace.outbox_marks set standing = 'waived'")
  expect(await standingAfter('disputed')).toEqual([['waived']])
  expect(await standingAfter('sound')).toEqual([['sound']])
})
