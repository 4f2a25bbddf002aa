import { randomBytes } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { Unreachable } from '../../../src/error.ts'
import { findDisputes, waiveDisputes } from '../../../src/postgres/ledger/accept-output.ts'
import { eventually } from '../../support/eventually.ts'
import { addPartitions, recreateTopic } from '../../support/kafka-admin.ts'
import { withAdmin } from '../../support/kafka-topic.ts'
import { openLog, Reading } from '../reading.ts'
import { holdFirst, outboxRig, TASK } from './rig.ts'

type Rig = Awaited<ReturnType<typeof outboxRig>>

async function setLimit({ brokers, topic, kafka }: Rig, bytes: number) {
  const configs = [{ name: 'max.message.bytes', configOperation: 0 as const, value: String(bytes) }]
  await withAdmin(brokers, (admin) =>
    admin.incrementalAlterConfigs({ resources: [{ resourceType: 2, resourceName: topic, configs }] }),
  )
  await eventually(async () => (await kafka.destination(topic)).limits.maxBatchBytes === bytes)
}

async function deleteMarker({ brokers, application, kafka }: Rig) {
  await kafka.producer(TASK)
  await withAdmin(brokers, (admin) => admin.deleteGroups({ groups: [`${application}-outbox-${TASK}`] }))
}

/** Leaves "a" published but not removed, and "b" waiting. */
async function crashAfterPublishing(rig: Rig) {
  const hold = holdFirst('after')
  const owner = await rig.claim(hold)
  await owner.commit(['a'])
  await hold.reached
  await owner.commit(['b'])
  owner.publisher.close()
  expect((await rig.store.survey(TASK)).waiting).toHaveLength(2)
}

test('waiting commits share a transaction, come from memory, and leave the outbox', async () => {
  const rig = await outboxRig({ partitions: 2 })
  const hold = holdFirst('before')
  const owner = await rig.claim({ gate: hold.gate, limitBytes: 16_000 })
  await owner.commit(['a'])
  await hold.reached
  expect(owner.publisher.isFull).toBe(false)
  for (const value of 'bcd') await owner.commit([value])
  await owner.commit(['x'.repeat(5000), 'y'], 1)
  expect(owner.publisher.isFull).toBe(true)
  expect(await rig.ledger.unpublished()).toEqual([{ task: TASK, seq: 2 }])

  hold.open()
  await owner.drained()
  expect(owner.publisher.isFull).toBe(false)
  expect(owner.counts).toMatchObject({ transactions: 2, reads: 0 })
  expect(await rig.ledger.unpublished()).toEqual([])
  expect([await rig.read(0), await rig.read(1)]).toEqual([[...'abcd'], ['x'.repeat(5000), 'y']])
})

test('a new owner goes on from the marker, and not from the first row', async () => {
  const rig = await outboxRig()
  await crashAfterPublishing(rig)
  const next = await rig.claim()
  await next.drained()
  expect(next.counts.reads).toBe(1)
  expect(await rig.read()).toEqual(['a', 'b'])
})

test('a transaction whose reply is lost is not made again', async () => {
  const rig = await outboxRig()
  const owner = await rig.claim({
    gate: (send) => send().then(() => Promise.reject(new Unreachable('KAFKA_UNREACHABLE', 'no reply'))),
  })
  for (const value of 'ab') {
    await owner.commit([value])
    await owner.drained()
  }
  expect(owner.counts.transactions).toBe(2)
  expect(await rig.read()).toEqual(['a', 'b'])
})

test('a frozen owner that wakes writes nothing, and does not fence its successor', async () => {
  const rig = await outboxRig()
  const hold = holdFirst('before')
  const frozen = await rig.claim(hold)
  await frozen.commit(['a'])
  await hold.reached
  const next = await rig.claim()
  await next.drained()
  const producers = [frozen.counts.producers, next.counts.producers]

  hold.open()
  await frozen.failed('FENCED')
  await next.commit(['b'])
  await next.drained()
  expect([frozen.counts.producers, next.counts.producers]).toEqual(producers)
  expect(await rig.read()).toEqual(['a', 'b'])
})

test('an owner whose producer is fenced by a late request takes it back', async () => {
  const rig = await outboxRig()
  const owner = await rig.claim()
  await owner.commit(['a'])
  await owner.drained()
  await rig.kafka.producer(TASK)
  await owner.commit(['b'])
  await owner.drained()
  expect(owner.counts.producers).toBeGreaterThan(1)
  expect(await rig.read()).toEqual(['a', 'b'])
})

describe('a marker that is gone', () => {
  test('is written anew if nothing waits', async () => {
    const rig = await outboxRig()
    const owner = await rig.claim()
    await owner.commit(['a'])
    await owner.drained()
    await deleteMarker(rig)
    const next = await rig.claim()
    await next.commit(['b'])
    await next.drained()
    expect(await rig.read()).toEqual(['a', 'b'])
  })

  test('halts a task whose output may have left, until that is accepted', async () => {
    const rig = await outboxRig()
    await crashAfterPublishing(rig)
    await deleteMarker(rig)
    await (await rig.claim()).failed('OUTPUT_MARKER_LOST')
    const again = await rig.claim()
    await again.failed('OUTPUT_MARKER_LOST')
    expect(again.publisher.isFull).toBe(true)
    expect(await rig.read()).toEqual(['a'])

    expect(await waiveDisputes(rig.database, rig.application)).toEqual([{ task: TASK, records: 2 }])
    await (await rig.claim()).drained()
    expect(await rig.read()).toEqual(['a', 'a', 'b'])
  })
})

test('a commit that Postgres has lost halts the task, even once its number is used again', async () => {
  const rig = await outboxRig()
  const owner = await rig.claim()
  const kept = await owner.commit(['a'])
  await owner.commit(['lost'])
  const lost = await owner.commit(['lost too'])
  await owner.drained()
  await rig.database.query('update millrace.tasks set commit_id = $1', [kept])
  await rig.database.query('update millrace.outbox_marks set removed_id = $1', [kept])

  const next = await rig.claim()
  expect(Number.parseInt(await next.commit(['b']), 10)).toBe(Number.parseInt(lost, 10))
  await next.failed('OUTPUT_DIVERGED')
  await rig.store.remove([{ task: TASK, from: 0, through: lost }])
  expect(await findDisputes(rig.database, rig.application)).toEqual([{ task: TASK, records: 1 }])
  expect(await rig.read()).toEqual(['a', 'lost', 'lost too'])

  await waiveDisputes(rig.database, rig.application)
  await (await rig.claim()).drained()
  expect(await rig.read()).toEqual(['a', 'lost', 'lost too', 'b'])
})

test('batches are cut anew for a limit that has shrunk, and a record past it waits', async () => {
  const rig = await outboxRig()
  const owner = await rig.claim()
  await owner.commit(['a'])
  await owner.drained()
  await setLimit(rig, 3000)
  const values = Array.from({ length: 20 }, () => randomBytes(750).toString('base64'))
  await owner.commit(values)
  await owner.drained()

  const large = randomBytes(6000).toString('base64')
  await owner.commit([large])
  await eventually(() =>
    owner.errors.some(({ message }) => /takes 80\d\d bytes.*now takes only 3000/.test(message)),
  )
  await setLimit(rig, 10_000)
  await owner.drained()
  expect(await rig.read()).toEqual(['a', ...values, large])
})

test('output waits for a partition that a re-created topic lacks', async () => {
  const rig = await outboxRig({ partitions: 2 })
  const owner = await rig.claim()
  await owner.commit(['old'], 1)
  await owner.drained()
  await recreateTopic(rig.brokers, rig.topic)
  await owner.commit(['new'], 1)
  expect((await owner.failed('OUTPUT_REFUSED')).message).toMatch(/partition 1 .* no longer has it/)
  await addPartitions(rig.brokers, rig.topic, 2)
  await owner.drained()
  expect(await rig.read(1)).toEqual(['new'])
})

test("a destination has its topic's limits", async () => {
  const configs = {
    'cleanup.policy': 'compact,delete',
    'retention.ms': '90000',
    'max.message.bytes': '5000',
    'message.timestamp.after.max.ms': '60000',
  }
  const { kafka, topic } = await outboxRig({ partitions: 3, configs })
  expect(await kafka.destination(topic)).toEqual({
    name: topic,
    partitions: 3,
    limits: {
      maxBatchBytes: 5000,
      needsKey: true,
      maxAgeMs: Infinity,
      maxLeadMs: 60_000,
      retentionMs: 90_000,
    },
  })
  await expect(kafka.destination(`${topic}-not`)).rejects.toMatchObject({ code: 'TOPIC_MISSING' })
})

test('a repartition topic is created to keep everything, and one that would not is refused', async () => {
  const { kafka, topic } = await outboxRig({
    configs: { 'retention.ms': '1000', 'cleanup.policy': 'compact' },
  })
  const created = `${topic}-new`
  await Promise.all([kafka.ensureInternal(created, 3), kafka.ensureInternal(created, 3)])
  expect(await kafka.destination(created)).toMatchObject({
    partitions: 3,
    limits: { maxAgeMs: Infinity, maxLeadMs: Infinity },
  })
  await expect(kafka.ensureInternal(created, 4)).rejects.toThrow(/has 3 partitions, and the topology needs 4/)
  await expect(kafka.ensureInternal(topic, 1)).rejects.toThrow(
    /Set cleanup.policy=delete, retention.ms=-1 on it/,
  )
})

test('a purge up to a transaction marker, or past it, leaves a reader that stands there whole', async () => {
  const rig = await outboxRig()
  const owner = await rig.claim()
  await owner.commit(['a', 'b'])
  await owner.drained()
  await rig.read()
  const { log } = openLog(rig.brokers)
  const topic = await log.describe(rig.topic)
  for (const offset of [2, 3]) {
    await rig.kafka.purge(rig.topic, new Map([[0, offset]]))
    expect(await log.bounds(topic)).toEqual([{ start: offset, end: 3 }])
    expect((await new Reading(log, topic, { offset }).reach(3)).values).toEqual([])
  }
})

/** Leaves "a" published, and back in the outbox, as after a failover that has lost its removal. */
async function loseRemoval(rig: Rig) {
  await rig.database.query('create table copies (like millrace.outbox)')
  await rig.database.query(
    'create rule copy as on insert to millrace.outbox do also insert into copies values (new.*)',
  )
  const owner = await rig.claim()
  await owner.commit(['a'])
  await owner.drained()
  await rig.database.query('drop rule copy on millrace.outbox')
  expect((await rig.database.query('insert into millrace.outbox select * from copies')).count).toBe(1)
  await rig.database.query("update millrace.outbox_marks set removed_id = '0.0'")
  return owner
}

test('output that is back in the outbox is not published again', async () => {
  const rig = await outboxRig()
  const owner = await loseRemoval(rig)
  await owner.commit(['b'])
  await owner.drained()

  await (await rig.claim()).drained()
  expect(await rig.read()).toEqual(['a', 'b'])
})

test('a task that has nothing more to publish removes it too', async () => {
  const rig = await outboxRig()
  const owner = await loseRemoval(rig)
  owner.outbox.review([TASK])
  await eventually(async () => expect(await rig.ledger.unpublished()).toEqual([]))
  expect(await rig.read()).toEqual(['a'])
})
