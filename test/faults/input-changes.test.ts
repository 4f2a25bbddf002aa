import { expect, test } from 'vitest'
import { addPartitions, deleteRecords, recreateTopic } from '../support/kafka-admin.ts'
import { freshJob } from './fresh-job.ts'
import type { Job } from './job.ts'

/** A job that has read 50 records of each partition, and has no worker running. */
async function stoppedJob(env = {}) {
  const job = await freshJob({ partitions: 2, keysPerPartition: 7, env })
  await job.traffic.send(50)
  expect((await job.command(['run', '--until-caught-up'])).code).toBe(0)
  return job
}

async function expectHalt(job: Job, message: RegExp) {
  const outcome = await job.command(['run', '--until-caught-up'])
  expect(outcome).toMatchObject({ code: 1, stderr: expect.stringMatching(message) })
}

async function accept(job: Job, summary: RegExp) {
  const outcome = await job.command(['accept', '--topic', job.topic])
  expect(outcome).toMatchObject({ code: 0, stdout: expect.stringMatching(summary) })
  expect(await job.query('select action from millrace.audit')).toEqual([{ action: 'accept' }])
}

test('retention past the offset halts that partition and names the range, until it is accepted', async () => {
  const job = await stoppedJob()
  await job.traffic.send((partition) => (partition === 0 ? 30 : 0))
  job.traffic.giveUp(100)
  await deleteRecords(job.brokers, job.topic, 0, 80)
  await job.traffic.send(20)

  await expectHalt(job, /millrace: Partition 0 .* offsets 50 to 79 were deleted.*\[OFFSET_OUT_OF_RANGE]/)
  expect(await job.offsets()).toEqual([50, 70])
  const worker = job.keepBusy().start()
  await worker.logged(/halted: .*offsets 50 to 79/)
  await job.progress([1])
  await accept(job, /offsets 50 to 79 were deleted unread/)
  await job.finish()
})

test('a topic that is created anew halts, though it has the old offsets, until it is accepted', async () => {
  const job = await stoppedJob()
  const worker = job.start()
  await job.traffic.send(1)
  await job.caughtUp()
  await recreateTopic(job.brokers, job.topic, { partitions: 2 })
  job.traffic.followTopic([0, 0])
  await job.traffic.send(80)
  await worker.logged(/TOPIC_RECREATED/)
  expect(await worker.stop()).toBe(0)

  await expectHalt(job, /millrace: .*was deleted and created again.*\[TOPIC_RECREATED]/)
  await job.restart(worker).logged(/TOPIC_RECREATED/)
  expect(await job.offsets()).toEqual([51, 51])
  await accept(job, /the topic is a new one/)
  await job.finish()
})

test('added partitions halt a job with state before it reads on, until they are accepted', async () => {
  const job = await stoppedJob()
  const worker = job.start()
  await job.traffic.send(1)
  await job.caughtUp()
  await addPartitions(job.brokers, job.topic, 4)
  job.traffic.followTopic([51, 51, 0, 0])
  await job.traffic.send(20)
  await worker.logged(/PARTITIONS_ADDED/)
  expect(await worker.stop()).toBe(0)

  await expectHalt(job, /millrace: .*grew from 2 to 4 partitions.*\[PARTITIONS_ADDED]/)
  await job.restart(worker).logged(/PARTITIONS_ADDED/)
  expect(await job.offsets()).toEqual([51, 51])
  await accept(job, /4 partitions in place of 2/)
  await job.finish()
})

test('a job without state reads added partitions from their start, unaided', async () => {
  const job = (await freshJob({ partitions: 2, env: { VERSION: 'stateless' } })).keepBusy()
  const worker = job.start()
  await job.strike(() => addPartitions(job.brokers, job.topic, 4))
  await job.quiet()
  job.traffic.followTopic([...job.traffic.ends, 0, 0])
  await job.traffic.send(20)
  await job.finish()
  expect(worker.lines(/"level":"(warn|error)"/)).toEqual([])
})
