import { consumerGroupHeartbeatV0, joinGroupV9, leaveGroupV5, syncGroupV5 } from '@platformatic/kafka'
import { expect, onTestFinished, test } from 'vitest'
import { KafkaThread as BuiltThread } from '../../../dist/kafka/thread/kafka-thread.js'
import { Broker } from '../../../src/kafka/broker.ts'
import { eventually } from '../../support/eventually.ts'
import { freePort } from '../../support/free-port.ts'
import { runJava } from '../../support/java.ts'
import { committedOffsets } from '../../support/kafka-admin.ts'
import { produce } from '../../support/produce.ts'
import { freshTopic, sharedBrokers } from '../../support/shared-servers.ts'
import { uniqueName } from '../../support/unique-name.ts'
import { numbered } from '../reading.ts'
import { TestMember } from './member.ts'

// Sessions outlast a test's patience unless it says otherwise, so no test passes by a timeout.
const brokers = sharedBrokers()
const stage = (partitions: number, topics = ['orders'], id = 0) => ({ id, topics, partitions })

function newGroup(stages = [stage(4)]) {
  const groupId = uniqueName()
  return { groupId, join: (options = {}, own = stages) => new TestMember(brokers, groupId, own, options) }
}

test('members share the tasks, keep theirs through a rebalance, and take over from one that leaves', async () => {
  const { join } = newGroup()
  const first = await join().holds(4)
  expect(await first.group.hasOthers()).toBe(false)
  const second = await join().holds(2)
  await first.holds(2)
  expect([...first.tasks, ...second.tasks].sort()).toEqual(['0-0', '0-1', '0-2', '0-3'])
  const confirmed = await Promise.all(
    [...first.tasks, ...second.tasks].map((task) => first.group.confirm(task)),
  )
  expect(confirmed).toEqual([true, true, false, false])
  expect(await first.group.hasOthers()).toBe(true)

  await second.group.leave()
  await first.holds(4)
  expect(first.history.map((tasks) => tasks.length)).toEqual([4, 2, 4])
  expect([second.history.length, await second.group.confirm(second.tasks[0])]).toEqual([1, false])
  expect([await second.group.hasOthers(), await first.group.hasOthers()]).toEqual([true, false])
})

test("Kafka's tool shows the member, its partitions and their lag; the last to leave can still mirror", async () => {
  const [left, right] = [await freshTopic({ partitions: 2 }), await freshTopic({ partitions: 2 })]
  await produce(brokers, left, numbered(0, 10, 1))
  const groupId = uniqueName()
  const member = new TestMember(
    brokers,
    groupId,
    [stage(2, [left, right])],
    { instanceId: 'slot-0' },
    BuiltThread,
  )
  await member.holds(2)
  expect(await member.group.mirror([{ topic: left, partition: 1, offset: 7 }])).toBe(true)
  const tool = 'org.apache.kafka.tools.consumer.group.ConsumerGroupCommand'
  const table = await runJava(tool, ['--bootstrap-server', brokers[0], '--describe', '--group', groupId])
  expect(table).toMatch(new RegExp(`${left} +1 +7 +10 +3 +slot-0-`))
  expect(table.match(/slot-0-/g)).toHaveLength(4)

  await member.group.leave()
  expect(await member.group.mirror([{ topic: left, partition: 1, offset: 10 }])).toBe(true)
  expect(await committedOffsets(brokers, groupId, left)).toEqual({ 1: 10 })
})

test('a restarted worker gets its tasks back with no rebalance, unless its stages changed', async () => {
  const { join } = newGroup()
  const leader = await join({ instanceId: 'leader' }).holds(4)
  const follower = await join({ instanceId: 'follower' }).holds(2)
  await leader.holds(2)
  await leader.thread.close()
  const restarted = await join({ instanceId: 'leader' }).holds(2)
  expect(restarted.history).toEqual([leader.tasks])
  expect([await follower.group.confirm(follower.tasks[0]), follower.history.length]).toEqual([true, 1])

  await follower.thread.close()
  const upgraded = await join({ instanceId: 'follower' }, [stage(1, ['other'], 1)]).holds(1)
  await restarted.holds(4)
  expect(upgraded.history).toEqual([['1-0']])
})

test('an offer with more partitions starts a rebalance', async () => {
  const member = await newGroup().join().holds(4)
  member.offer([stage(6)])
  await member.holds(6)
  expect(member.history).toHaveLength(2)
})

test('of two workers with one instance id, the first goes on under another', async () => {
  const { join } = newGroup()
  const first = await join({ instanceId: 'copied' }).holds(4)
  const second = join({ instanceId: 'copied' })
  await Promise.all([first.holds(2), second.holds(2)])
  expect(first.history.map((tasks) => tasks.length)).toEqual([4, 0, 2])
  expect([first.lines, second.lines]).toEqual([[expect.stringContaining('has joined as "copied"')], []])
})

test('a main thread that blocks for longer than the session keeps its tasks', async () => {
  const member = await newGroup().join({ sessionTimeoutMs: 3000 }).holds(4)
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 4500)
  expect([await member.group.confirm('0-0'), member.history.length]).toEqual([true, 1])
})

test('a stuck worker loses its tasks, and gets some again when it runs', async () => {
  const { join } = newGroup()
  const [healthy, stuck] = [join(), join({ stuckAfterMs: 2000 })]
  await Promise.all([healthy.holds(2), stuck.holds(2)])
  stuck.stuck = true
  await Promise.all([healthy.holds(4), stuck.holds(0)])
  expect(stuck.lines).toContainEqual(expect.stringContaining('stuck for over 2000 ms'))
  stuck.stuck = false
  await Promise.all([healthy.holds(2), stuck.holds(2)])
})

test('the tasks of a dead worker move after its session; meanwhile a rebalance gets a prompt no', async () => {
  const topic = await freshTopic()
  const { join } = newGroup()
  const [survivor, dead] = [join(), join()]
  await Promise.all([survivor.holds(2), dead.holds(2)])
  await dead.thread.close()
  const before = survivor.history.length
  survivor.offer([stage(5)])
  expect(await survivor.group.confirm(survivor.tasks[0])).toBe(false)
  expect(await survivor.group.mirror([{ topic, partition: 0, offset: 0 }])).toBe(false)
  expect(survivor.history).toHaveLength(before)

  const other = newGroup()
  const [heir, late] = [other.join(), other.join({ sessionTimeoutMs: 2000 })]
  await Promise.all([heir.holds(2), late.holds(2)])
  await late.thread.close()
  await heir.holds(4)
})

test('a worker that Kafka has dropped gives up its tasks, and joins again', async () => {
  const { groupId, join } = newGroup()
  const member = await join({ instanceId: 'dropped' }).holds(4)
  await rawBroker().call([leaveGroupV5.api], groupId, [{ memberId: '', groupInstanceId: 'dropped' }])
  await eventually(() => expect(member.history.map((tasks) => tasks.length)).toEqual([4, 0, 4]))
})

test.each(['classic', 'consumer'])('a foreign consumer on the %s protocol is named', async (protocol) => {
  const topic = await freshTopic()
  const { groupId, join } = newGroup([stage(1, [topic])])
  const broker = rawBroker()
  if (protocol === 'classic') {
    const protocols = [{ name: 'range', metadata: Buffer.from('000000000000ffffffff', 'hex') }]
    const joined = await broker.call(
      [joinGroupV9.api],
      groupId,
      120_000,
      120_000,
      '',
      'foreign',
      'consumer',
      protocols,
    )
    await broker.call(
      [syncGroupV5.api],
      groupId,
      joined.generationId,
      joined.memberId,
      'foreign',
      'consumer',
      'range',
      [],
    )
  } else {
    const answer = await broker.call(
      [consumerGroupHeartbeatV0.api],
      groupId,
      '',
      0,
      null,
      null,
      120_000,
      [topic],
      null,
      null,
      [],
    )
    expect(answer.errorCode).toBe(0)
  }
  const member = join()
  await eventually(() =>
    expect(member.lines).toEqual([expect.stringMatching(/^error: .* a consumer that is not Millrace/)]),
  )
  expect(member.history).toEqual([])
})

test('a session timeout that Kafka refuses is named', async () => {
  const member = newGroup().join({ sessionTimeoutMs: 2 ** 30 })
  await eventually(() => expect(member.lines).toEqual([expect.stringContaining('refuses a session timeout')]))
})

test('with Kafka away, it says so, answers no, and leaves without an error', async () => {
  const away = `127.0.0.1:${await freePort()}`
  const { group, lines } = new TestMember([away], uniqueName(), [stage(1)])
  await eventually(() =>
    expect(lines).toEqual([expect.stringContaining(`Kafka at ${away} cannot be reached`)]),
  )
  expect(await Promise.all([group.confirm('0-0'), group.mirror([]), group.hasOthers()])).toEqual([
    false,
    false,
    false,
  ])
  await group.leave()
})

function rawBroker() {
  const broker = new Broker({ brokers, clientId: 'test' }, brokers[0], 10_000)
  onTestFinished(() => broker.close())
  return broker
}
