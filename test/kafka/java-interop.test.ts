import { createHash } from 'node:crypto'
import { expect, test } from 'vitest'
import { COMPRESSIONS } from '../../src/kafka/record-batch/compression.ts'
import { partitionOf } from '../../src/state/partition-of.ts'
import { Span } from '../../src/state/span.ts'
import { eventually } from '../support/eventually.ts'
import { produce } from '../support/produce.ts'
import { freshTopic, sharedBrokers } from '../support/shared-servers.ts'
import { interop } from './java/interop.ts'
import { openLog, Reading } from './reading.ts'

const brokers = sharedBrokers()
const DAY = 86_400_000
const text = (value: string) => Buffer.from(value)
const noise = (size: number) => createHash('shake256', { outputLength: size }).digest()
const hex = (bytes: Buffer | null) => bytes?.toString('hex') ?? '-'
const lineOf = ({ timestamp, key, value, headers = [] }) =>
  [
    timestamp,
    hex(key),
    hex(value),
    ...headers.flatMap((header) => [hex(text(header.key)), hex(header.value)]),
  ].join()

// The large values span several blocks of snappy and LZ4.
const T = 1_700_000_000_000
const SAMPLES = [
  { timestamp: T, key: text('k'), value: text('naïve 🌊') },
  { timestamp: T + 30 * DAY, key: null, value: Buffer.alloc(0) },
  { timestamp: 0, key: Buffer.alloc(0), value: null, headers: [{ key: 'é', value: null }] },
  { timestamp: T - 1, key: noise(300), value: noise(100_000) },
  { timestamp: Number.MAX_SAFE_INTEGER, key: null, value: Buffer.alloc(200_000, 'abc') },
  {
    timestamp: T,
    key: null,
    value: null,
    headers: ['1', '', '1'].map((value) => ({ key: 'twice', value: text(value) })),
  },
]
const ANY_TIME = { 'message.timestamp.after.max.ms': '9223372036854775807' }

const java = (script: string[]) => interop(brokers, script)

async function read(name: string, end: number, request = {}) {
  const { log } = openLog(brokers)
  return new Reading(log, await log.describe(name), request).reach(end)
}

test('what the Java producer wrote with each compression is read, from one topic', async () => {
  const topic = await freshTopic({ configs: ANY_TIME })
  await java(
    COMPRESSIONS.flatMap((type) => [
      `producer ${type} compression.type=${type}`,
      ...SAMPLES.map((record) => `send ${type} ${topic} ${lineOf(record)}`),
      `flush ${type}`,
    ]),
  )
  const expected = COMPRESSIONS.flatMap(() => SAMPLES.map(lineOf))
  expect((await read(topic, expected.length)).records.map(lineOf)).toEqual(expected)
})

test('the Java consumer reads what was written with each compression', async () => {
  const topic = await freshTopic({ configs: ANY_TIME })
  for (const compression of COMPRESSIONS)
    await produce(brokers, topic, SAMPLES, { compression, batchBytes: 900_000 })
  const expected = COMPRESSIONS.flatMap(() => SAMPLES.map(lineOf))
  expect(await java([`dump ${topic}`])).toEqual(expected.map((line, offset) => `${offset},${line}`))
})

test('log append time, a first record dated in nanoseconds, and the places of keys are as in Java', async () => {
  const stamped = await freshTopic({ configs: { 'message.timestamp.type': 'LogAppendTime' } })
  const nanos = await freshTopic({ configs: ANY_TIME })
  const keyed = await freshTopic({ partitions: 15 })
  const keys = ['TT0124', ...Array.from({ length: 200 }, (_, i) => 'é'.repeat(i % 3) + String(i ** 3))].map(
    text,
  )
  const seen = await java([
    'producer p',
    ...[`${stamped} 5`, `${stamped} 6`, `${nanos} ${T}123457`, `${nanos} ${T + 1}`].map(
      (start) => `send p ${start},-,-`,
    ),
    ...keys.map((key) => `send p ${keyed} 1,${hex(key)},-`),
    'flush p',
    `dump ${stamped}`,
  ])
  expect((await read(stamped, 2)).records.map((record) => `${record.offset},${lineOf(record)}`)).toEqual(seen)
  expect((await read(nanos, 2)).records[1].timestamp).toBe(T + 1)
  for (let partition = 0; partition < 15; partition++) {
    const expected = keys.filter((key) => partitionOf(new Span(key), 15) === partition)
    expect((await read(keyed, expected.length, { partition })).records.map(({ key }) => key)).toEqual(
      expected,
    )
  }
})

test('of interleaved transactions, only the committed are read, from any offset', async () => {
  const topic = await freshTopic()
  const steps = [
    ...[
      'begin a',
      'a:lost1',
      'begin b',
      'b:kept1',
      'plain:kept2',
      'a:lost2',
      'abort a',
      'begin a',
      'a:kept3',
    ],
    ...[
      'commit b',
      'begin b',
      'b:lost3',
      'commit a',
      'begin a',
      'a:lost4',
      'abort b',
      'plain:kept4',
      'abort a',
    ],
  ]
  await java([
    `producer a transactional.id=${topic}-a`,
    `producer b transactional.id=${topic}-b compression.type=lz4`,
    'producer plain',
    ...steps.flatMap((step) => {
      const [name, value] = step.split(':')
      return value ? [`send ${name} ${topic} 1,-,${hex(text(value))}`, `flush ${name}`] : step
    }),
  ])
  // Eight records and five markers. The last is a marker, so the position must move without a batch.
  const whole = await read(topic, 13)
  expect([whole.values, whole.next, whole.end]).toEqual([['kept1', 'kept2', 'kept3', 'kept4'], 13, 13])
  for (let offset = 1; offset < 13; offset++) {
    const { records } = await read(topic, 13, { offset })
    expect(records).toEqual(whole.records.filter((record) => record.offset >= offset))
  }
})

test('an open transaction holds back what follows it, and the end', async () => {
  const name = await freshTopic()
  await produce(brokers, name, [{ value: 'before' }])
  // The program ends with the transaction open, and a second start aborts it.
  const start = `producer a transactional.id=${name} transaction.timeout.ms=600000`
  await java([start, 'begin a', `send a ${name} 1,-,00`, 'flush a', 'halt now'])
  await produce(brokers, name, [{ value: 'after' }])
  const { log } = openLog(brokers)
  const topic = await log.describe(name)
  const reading = await new Reading(log, topic).reach(1)
  expect([reading.values, reading.end, await log.bounds(topic)]).toEqual([
    ['before'],
    1,
    [{ start: 0, end: 1 }],
  ])
  expect(await log.bounds(topic, true)).toEqual([{ start: 0, end: 3 }])
  await java([start])
  await eventually(() => expect(reading.values).toEqual(['before', 'after']))
})
