import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { Unreachable } from '../../src/error.ts'
import { Broker } from '../../src/kafka/broker.ts'
import { eventually } from '../support/eventually.ts'
import { endOffsets } from '../support/kafka-admin.ts'
import { type KafkaServer, startKafka } from '../support/kafka-server.ts'
import { createTopic, withAdmin } from '../support/kafka-topic.ts'
import { produce, TestProducer } from '../support/produce.ts'
import { uniqueName } from '../support/unique-name.ts'
import { TestMember } from './group/member.ts'
import { outboxRig, TASK } from './publish/rig.ts'
import { numbered, openLog, Reading, valuesOf } from './reading.ts'

let kafka: KafkaServer

beforeAll(async () => {
  const properties = {
    'broker.session.timeout.ms': 4000,
    'broker.heartbeat.interval.ms': 500,
    'unclean.leader.election.interval.ms': 500,
  }
  kafka = await startKafka({ brokers: 3, properties })
})

afterAll(() => kafka?.stop())

/** A topic with the given brokers as the replicas of each partition. */
async function placedTopic(replicas: number[][], configs = []) {
  const name = uniqueName()
  const assignments = replicas.map((brokers, partition) => ({ partition, brokers }))
  await withAdmin(kafka.brokers, (admin) =>
    admin.createTopics({ topics: [name], partitions: -1, replicas: -1, assignments, configs }),
  )
  await eventually(() => endOffsets(kafka.brokers, name))
  return name
}

/** Commits output to three partitions until `finish`, which checks that all of it is there once and in order. */
async function keepPublishing() {
  const rig = await outboxRig({ partitions: 3 }, kafka.brokers)
  const owner = await eventually(() => rig.claim())
  let sent = 0
  let flowing = true
  const traffic = (async () => {
    for (; flowing; sent += 5) {
      for (const partition of [0, 1, 2]) await owner.commit(valuesOf(numbered(sent, sent + 5)), partition)
      await sleep(20)
    }
  })()
  return {
    async progress() {
      const target = 3 * (sent / 5 + 10)
      await eventually(async () => Number.parseInt((await rig.store.survey(TASK)).removed, 10) > target)
    },
    async finish() {
      flowing = false
      await traffic
      await owner.drained()
      expect(owner.counts.producers).toBeGreaterThan(2)
      expect(owner.errors.filter((error) => !(error instanceof Unreachable))).toEqual([])
      for (const partition of [0, 1, 2])
        expect(await eventually(() => rig.read(partition))).toEqual(valuesOf(numbered(0, sent)))
    },
  }
}

test('records arrive and leave once and in order, and the group holds, while each broker in turn goes down', async () => {
  const name = await createTopic(kafka.brokers, { partitions: 6 })
  const { log, lines } = openLog(kafka.brokers)
  const topic = await eventually(() => log.describe(name))
  const partitions = [0, 1, 2, 3, 4, 5]
  const readings = partitions.map((partition) => new Reading(log, topic, { partition }))
  const member = await new TestMember(kafka.brokers, uniqueName(), [
    { id: 0, topics: [name], partitions: 6 },
  ]).holds(6)
  const producer = new TestProducer(kafka.brokers, name)
  onTestFinished(() => producer.close())
  let sent = 0
  let flowing = true
  const traffic = (async () => {
    for (; flowing; sent += 5) await producer.send(partitions.flatMap((p) => numbered(sent, sent + 5, p)))
  })()

  const output = await keepPublishing()

  for (const node of kafka.nodes) {
    await (node.id === 1 ? node.kill() : node.stop())
    const target = sent + 50
    await Promise.all(readings.map((reading) => reading.reach(target)))
    await eventually(() => member.group.confirm('0-0'))
    await output.progress()
    await node.start()
  }
  flowing = false
  await traffic
  await output.finish()
  for (const reading of readings)
    expect((await reading.reach(sent)).values).toEqual(valuesOf(numbered(0, sent)))
  expect(member.history.filter((tasks) => tasks.length !== 6)).toEqual([])
  expect(lines).toContainEqual(
    expect.stringContaining(`warn: Kafka at ${kafka.brokers[0]} cannot be reached`),
  )
})

test('a partition without a leader is named, blocks no other, and goes on when its broker is back', async () => {
  const name = await placedTopic([[1], [2]])
  const { log, lines } = openLog(kafka.brokers)
  const topic = await eventually(() => log.describe(name))
  const [served, orphan] = [new Reading(log, topic), new Reading(log, topic, { partition: 1 })]
  await orphan.reach(0)
  await kafka.nodes[1].stop()
  await eventually(() =>
    expect(lines).toContainEqual(expect.stringContaining(`Partition 1 of the topic "${name}" has no leader`)),
  )
  await expect(log.bounds(topic)).rejects.toBeInstanceOf(Unreachable)
  await produce(kafka.brokers, name, numbered(0, 3, 0))
  await served.reach(3)

  await kafka.nodes[1].start()
  await produce(kafka.brokers, name, numbered(0, 3, 1))
  await orphan.reach(3)
  expect(lines.filter((line) => line === `info: The topic "${name}" is back.`)).toHaveLength(1)
})

test('a log that an unclean election cut back halts, though it has grown past the offset again', async () => {
  const name = await placedTopic([[1, 2]], [{ name: 'unclean.leader.election.enable', value: 'true' }])
  const [leader, follower] = kafka.nodes
  await produce(kafka.brokers, name, numbered(0, 5))
  await follower.stop()
  await produce(kafka.brokers, name, numbered(5, 10))
  const { log } = openLog(kafka.brokers)
  const reading = Object.assign(await new Reading(log, await log.describe(name)).reach(10), { limit: 0 })

  await leader.kill()
  await follower.start()
  await produce(kafka.brokers, name, numbered(100, 120))
  reading.resume()
  expect(await reading.halted()).toMatchObject({
    code: 'LOG_TRUNCATED',
    message: expect.stringContaining('cut back to offset 5 after it had been read up to 10'),
  })
  expect(reading.records).toHaveLength(10)
  await leader.start()
})

test('a quota slows reading and fails nothing', async () => {
  const name = await placedTopic([[3]])
  const entries = [
    {
      entities: [{ entityType: 'client-id', entityName: 'limited' }],
      ops: [{ key: 'consumer_byte_rate', value: 200_000, remove: false }],
    },
  ]
  await withAdmin(kafka.brokers, (admin) => admin.alterClientQuotas({ entries }))
  await produce(kafka.brokers, name, Array(30).fill({ value: Buffer.alloc(100_000) }))
  const call = vi.spyOn(Broker.prototype, 'call')
  onTestFinished(() => call.mockRestore())
  const { log, lines } = openLog(kafka.brokers, { clientId: 'limited' })
  const reading = await new Reading(log, await log.describe(name)).reach(30)
  expect(call.mock.settledResults.some(({ value }) => value?.throttleMs > 0)).toBe(true)
  expect([reading.records.length, lines]).toEqual([30, []])
})
