import { expect, onTestFinished, test } from 'vitest'
import { Unreachable } from '../../src/error.ts'
import { eventually } from '../support/eventually.ts'
import { startKafka } from '../support/kafka-server.ts'
import { createTopic } from '../support/kafka-topic.ts'
import { produce } from '../support/produce.ts'
import { uniqueName } from '../support/unique-name.ts'
import { TestMember } from './group/member.ts'
import { numbered, openLog, Reading, valuesOf } from './reading.ts'

test('a broker that is killed is named once and waited for; reading and membership go on', async () => {
  const kafka = await startKafka({
    properties: { 'broker.session.timeout.ms': 3000, 'broker.heartbeat.interval.ms': 500 },
  })
  onTestFinished(() => kafka.stop())
  const { brokers } = kafka
  const name = await createTopic(brokers)
  const { log, lines } = openLog(brokers)
  const reading = new Reading(log, await log.describe(name))
  const member = await new TestMember(brokers, uniqueName(), [
    { id: 0, topics: [name], partitions: 1 },
  ]).holds(1)
  await produce(brokers, name, numbered(0, 10))
  await reading.reach(10)

  await kafka.nodes[0].kill()
  await expect(log.describe(name)).rejects.toBeInstanceOf(Unreachable)
  expect(await member.group.confirm('0-0')).toBe(false)
  await Promise.all([produce(brokers, name, numbered(10, 20)), kafka.nodes[0].start()])

  expect((await reading.reach(20)).values).toEqual(valuesOf(numbered(0, 20)))
  // A reminder comes only if the restart is very slow.
  const about = lines.filter((line) => line.includes(brokers[0]))
  expect(about.length).toBeLessThanOrEqual(4)
  expect([about[0], about.at(-1)]).toEqual([
    expect.stringMatching(/^warn: .* cannot be reached/),
    `info: Kafka at ${brokers[0]} is back.`,
  ])
  await eventually(() => member.group.confirm('0-0'))
  expect(member.history).toEqual([['0-0']])
})
