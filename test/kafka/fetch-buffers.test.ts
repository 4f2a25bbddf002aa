import { expect, onTestFinished, test } from 'vitest'
import { isFetchBuffer } from '../../src/kafka/fetch/fetch-buffers.ts'
import { KafkaThread } from '../../src/kafka/thread/kafka-thread.ts'
import { eventually } from '../support/eventually.ts'
import { createTopic } from '../support/kafka-topic.ts'
import { produce } from '../support/produce.ts'
import { sharedBrokers } from '../support/shared-servers.ts'
import { recordingLogger } from './recording-logger.ts'
import { recordsOf } from './records-of.ts'

test('a backlog arrives intact while the buffers of earlier fetches are used again', async () => {
  const brokers = sharedBrokers()
  const name = await createTopic(brokers)
  const values = Array.from({ length: 600 }, (_, i) => Buffer.alloc(50_000, `${i},`))
  await produce(
    brokers,
    name,
    values.map((value) => ({ value })),
  )
  const group = { groupId: name, instanceId: name, sessionTimeoutMs: 10_000, stuckAfterMs: 60_000 }
  const thread = new KafkaThread(
    { ...group, settings: { brokers, clientId: 'test' } },
    recordingLogger().logger,
  )
  onTestFinished(() => thread.close())

  const queued = []
  const subscription = thread.log.read(
    { topic: await thread.log.describe(name), partition: 0, offset: 0, fixedPartitions: false },
    {
      hasRoom: () => queued.length === 0,
      push: (batches) => void queued.push(...batches),
      fail: expect.fail,
    },
  )
  const reusable = new Set<ArrayBuffer>()
  for (let next = 0; next < values.length; ) {
    await eventually(() => queued.length > 0)
    for (const batch of queued.splice(0)) {
      for (const { value } of recordsOf(batch)) expect(value.equals(values[next++])).toBe(true)
      if (isFetchBuffer(batch.bytes.buffer)) reusable.add(batch.bytes.buffer)
      batch.release()
    }
    subscription.wake()
  }
  expect(reusable.size).toBeGreaterThan(3)
  expect([...reusable].filter((buffer) => !buffer.detached)).toEqual([])
})
