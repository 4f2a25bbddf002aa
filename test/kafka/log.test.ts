import { protocolAPIsById } from '@platformatic/kafka'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { Unreachable } from '../../src/error.ts'
import { Broker } from '../../src/kafka/broker.ts'
import { FETCH } from '../../src/kafka/fetch/api.ts'
import { eventually } from '../support/eventually.ts'
import { freePort } from '../support/free-port.ts'
import { addPartitions, deleteRecords, recreateTopic } from '../support/kafka-admin.ts'
import { createTopic } from '../support/kafka-topic.ts'
import { produce, TestProducer } from '../support/produce.ts'
import { sharedBrokers } from '../support/shared-servers.ts'
import { numbered, openLog, Reading, valuesOf } from './reading.ts'

const brokers = sharedBrokers()
const MB = 2 ** 20

async function setUp(options = {}) {
  const name = await createTopic(brokers, options)
  const { log, lines } = openLog(brokers)
  return { name, log, lines, topic: await log.describe(name) }
}

/** Shows each request and its response to the test, which may change them, as a faulty link or broker would. */
function intercept({ request = (_args) => {}, response = (_response, _broker) => {} }) {
  const call = Broker.prototype.call
  const spy = vi.spyOn(Broker.prototype, 'call').mockImplementation(async function (versions, ...args) {
    if (versions !== FETCH) return call.call(this, versions, ...args)
    const [waitMs, , , , sessionId, epoch, topics] = args
    const seen = { waitMs, sessionId, epoch, partitions: topics.flatMap((topic) => topic.partitions) }
    request(seen)
    args[4] = seen.sessionId
    args[0] = seen.waitMs
    const answer = await call.call(this, versions, ...args)
    response(answer, this)
    return answer
  })
  onTestFinished(() => spy.mockRestore())
}

describe('describe and bounds', () => {
  test('give the topic and what can be read of it', async () => {
    const { name, log, topic } = await setUp({ partitions: 3 })
    await produce(brokers, name, [...numbered(0, 10, 0), ...numbered(0, 4, 2)])
    await deleteRecords(brokers, name, 0, 6)
    expect(topic).toEqual({
      name,
      partitions: 3,
      id: expect.stringMatching(/^[\da-f-]{36}$/),
      cluster: expect.stringMatching(/.{22}/),
    })
    expect(await log.bounds(topic)).toEqual([
      { start: 6, end: 10 },
      { start: 0, end: 0 },
      { start: 0, end: 4 },
    ])
  })

  test.each(['absent', 'not a name'])('name the missing topic "%s"', async (name) => {
    await expect(openLog(brokers).log.describe(name)).rejects.toMatchObject({
      code: 'TOPIC_MISSING',
      message: expect.stringContaining(`"${name}"`),
    })
  })

  test('name a broker that is away, and pass over it if there is another', async () => {
    const away = `127.0.0.1:${await freePort()}`
    const error = await openLog([away])
      .log.describe('any')
      .catch((error) => error)
    expect(error).toBeInstanceOf(Unreachable)
    expect(error.message).toContain(`Kafka at ${away} cannot be reached: connect ECONNREFUSED`)
    const name = await createTopic(brokers)
    expect(await openLog([away, ...brokers]).log.describe(name)).toMatchObject({ name })
  })

  test('name an address that cannot be one', async () => {
    await expect(openLog(['127.0.0.1:port']).log.describe('any')).rejects.toMatchObject({
      code: 'KAFKA_ADDRESS',
    })
  })
})

describe('read', () => {
  test('starts inside a batch, follows live records, and serves two readers of one partition', async () => {
    const { name, log, topic, lines } = await setUp()
    await produce(brokers, name, numbered(0, 10))
    const [early, late] = [new Reading(log, topic), new Reading(log, topic, { offset: 7 })]
    await Promise.all([early.reach(10), late.reach(10)])
    await produce(brokers, name, numbered(10, 20))
    await Promise.all([early.reach(20), late.reach(20)])
    expect(early.values).toEqual(valuesOf(numbered(0, 20)))
    expect(late.values).toEqual(valuesOf(numbered(7, 20)))
    expect([late.end, lines]).toEqual([20, []])
  })

  test('pushes nothing after close, and tells the next reader where an idle partition ends', async () => {
    const { name, log, topic } = await setUp()
    const closed = await new Reading(log, topic).reach(0)
    closed.subscription.close()
    const open = await new Reading(log, topic).reach(0)
    await produce(brokers, name, numbered(0, 3))
    await open.reach(3)
    expect(closed.next).toBe(0)
  })

  test('fetches no more for a full inbox, while the others go on', async () => {
    const { name, log, topic } = await setUp({ partitions: 2 })
    const records = (partition) => Array(800).fill({ value: Buffer.alloc(10_000), partition })
    await produce(brokers, name, [...records(0), ...records(1)])
    const full = Object.assign(new Reading(log, topic), { limit: 1 })
    await new Reading(log, topic, { partition: 1 }).reach(800)
    expect(full.bytes).toBeGreaterThan(0)
    expect(full.bytes).toBeLessThanOrEqual(4 * MB)
    full.resume()
    expect((await full.reach(800)).records).toHaveLength(800)
  })

  test('keeps responses small, starves no partition, and still brings a batch beyond the limits', async () => {
    const { name, log, topic } = await setUp({ partitions: 9, configs: { 'max.message.bytes': `${8 * MB}` } })
    const backlog = (partition) => Array(90).fill({ value: Buffer.alloc(100_000), partition })
    const huge = { value: Buffer.alloc(6 * MB), partition: 8 }
    await produce(brokers, name, [...[0, 1, 2, 3, 4, 5, 6, 7].flatMap(backlog), huge])
    const responses = []
    intercept({
      response: ({ partitions }, broker) =>
        responses.push({ broker, parts: partitions.filter((p) => p.records.length > 0) }),
    })
    const readings = Array.from({ length: 9 }, (_, partition) => new Reading(log, topic, { partition }))
    await Promise.all(readings.map((reading, partition) => reading.reach(partition < 8 ? 90 : 1)))
    const sizes = responses.map(({ parts }) => parts.reduce((sum, part) => sum + part.records.length, 0))
    expect(sizes.filter((size) => size > 4 * MB)).toEqual([readings[8].bytes])
    // Each backlog takes three responses or more. On the connection where all start, none waits longer than one round.
    const turns = responses.filter(({ broker }) => broker === responses[0].broker)
    const served = turns.slice(0, readings.length).flatMap(({ parts }) => parts.map((part) => part.partition))
    expect(new Set(served).size).toBe(readings.length)
  })

  test('names no idle partition in its polls, and drops a long poll for a partition that is woken', async () => {
    const { name, log, topic, lines } = await setUp({ partitions: 16 })
    await produce(brokers, name, numbered(0, 5))
    let endless = null
    intercept({
      request(request) {
        if (endless || request.waitMs < 200) return
        endless = request
        // Beyond the request timeout, which would be logged.
        request.waitMs = 600_000
      },
    })
    const paused = Object.assign(new Reading(log, topic), { limit: 0 })
    for (let partition = 1; partition < 16; partition++) new Reading(log, topic, { partition })
    await eventually(() => endless, { intervalMs: 1 })
    expect(endless.partitions).toEqual([])
    paused.resume()
    await paused.reach(5)
    expect(lines).toEqual([])
  })

  test('a small batch keeps no large response alive', async () => {
    const { name, log, topic } = await setUp({ partitions: 3 })
    const large = (partition) => ({ value: Buffer.alloc(500_000), partition })
    await produce(brokers, name, [large(0), { value: 'small', partition: 1 }, large(2)])
    const readings = [0, 1, 2].map((partition) => new Reading(log, topic, { partition }))
    const small = await readings[1].reach(1)
    expect(small.values).toEqual(['small'])
    expect(small.records[0].value.buffer.byteLength).toBeLessThanOrEqual(2 * small.bytes)
  })

  test('learns that no partition was added without asking for metadata', async () => {
    const { name, log, topic } = await setUp({ partitions: 2 })
    const reading = await new Reading(log, topic).reach(0)
    const producer = new TestProducer(brokers, name)
    onTestFinished(() => producer.close())
    await producer.send(numbered(0, 1))
    const call = vi.spyOn(Broker.prototype, 'call')
    onTestFinished(() => call.mockRestore())
    for (const end of [2, 3]) await Promise.all([producer.send(numbered(end - 1, end)), reading.reach(end)])
    const requests = new Set(call.mock.calls.map(([[api]]) => protocolAPIsById[api.key]))
    expect([...requests].sort()).toEqual(['Fetch', 'ListOffsets', 'Produce'])
  })

  test('goes on when the broker has forgotten its session', async () => {
    const { name, log, topic, lines } = await setUp()
    const codes = []
    intercept({
      request: (request) => {
        if (request.epoch === 2 && !codes.includes(70)) request.sessionId ^= 1
      },
      response: ({ errorCode }) => codes.push(errorCode),
    })
    const reading = new Reading(log, topic)
    await eventually(() => codes.includes(70))
    await produce(brokers, name, numbered(0, 3))
    expect([(await reading.reach(3)).values, lines]).toEqual([['0', '1', '2'], []])
  })
})

describe('halts', () => {
  test.each([
    [5, 'starts at offset 8: offsets 5 to 7 were deleted'],
    [15, 'ends at offset 10: Kafka has lost offsets 10 to 14'],
  ])('offset %i is out of range, and the other partition goes on', async (offset, text) => {
    const { name, log, topic } = await setUp({ partitions: 2 })
    await produce(brokers, name, numbered(0, 10))
    await deleteRecords(brokers, name, 0, 8)
    const other = new Reading(log, topic, { partition: 1 })
    const halt = await new Reading(log, topic, { offset }).halted()
    expect(halt).toMatchObject({ code: 'OFFSET_OUT_OF_RANGE', message: expect.stringContaining(text) })
    expect(halt.message).toContain(`millrace accept <module> --topic ${name}`)
    await produce(brokers, name, numbered(0, 1, 1))
    await other.reach(1)
  })

  test('the topic is re-created, under a reader and before one', async () => {
    const { name, log, topic } = await setUp()
    await produce(brokers, name, numbered(0, 50))
    const running = await new Reading(log, topic).reach(50)
    await recreateTopic(brokers, name)
    await produce(brokers, name, numbered(100, 180))
    for (const reading of [running, new Reading(log, topic, { offset: 50 })]) {
      expect((await reading.halted()).code).toBe('TOPIC_RECREATED')
      expect(reading.next).toBe(50)
    }
  })

  test('partitions are added: no later record reaches a reader that needs them fixed', async () => {
    const { name, log, topic } = await setUp({ partitions: 3 })
    await produce(brokers, name, numbered(0, 5))
    const fixed = Object.assign(await new Reading(log, topic).reach(5), { limit: 0 })
    const free = await new Reading(log, topic, { fixedPartitions: false }).reach(5)
    await addPartitions(brokers, name, 4)
    await produce(brokers, name, numbered(5, 10))
    fixed.resume()
    expect(await fixed.halted()).toMatchObject({
      code: 'PARTITIONS_ADDED',
      message: expect.stringContaining('from 3 to 4'),
    })
    expect(fixed.next).toBe(5)
    await free.reach(10)
  })

  test.each([
    [2, undefined, 6],
    [Number.POSITIVE_INFINITY, 'BAD_BATCH', 3],
  ])('a batch arrives damaged %d times', async (times, code, count) => {
    const { name, log, topic } = await setUp()
    await produce(brokers, name, numbered(0, 3))
    await produce(brokers, name, numbered(3, 6))
    let damaged = 0
    intercept({
      response({ partitions: [part] }) {
        if (part?.records.length > 0 && damaged++ < times) part.records[part.records.length - 2] ^= 1
      },
    })
    const reading = new Reading(log, topic)
    await eventually(() => reading.halt !== undefined || reading.next === 6)
    expect([reading.halt?.code, reading.values]).toEqual([code, valuesOf(numbered(0, count))])
  })
})
