import { expect, test } from 'vitest'
import { committedOffsets } from '../support/kafka-admin.ts'
import { freshJob } from './fresh-job.ts'
import { claims } from './owners.ts'

test('the recount notices a row that is lost, repeated or out of turn, and a wrong total', async () => {
  const job = await freshJob({ partitions: 1, keysPerPartition: 5 })
  await job.traffic.send(15)
  expect((await job.command(['run', '--until-caught-up'])).code).toBe(0)
  await job.finish()

  await job.query(`delete from seen where n = 0;
    insert into seen (key, n, count, hash) select key, n, count, hash from seen where n = 11;
    update seen set id = default where n = 2;
    update folds set hash = hash + 1 where key = 'key-0-3'`)
  expect((await job.differences()).map((line) => line.split(':')[0])).toEqual(
    [0, 1, 2, 3].map((i) => `key-0-${i}`),
  )
})

test('a worker that is killed again and again goes on from its disk, with no wait for its session to end', async () => {
  const job = (await freshJob({ env: { MILLRACE_SESSION_TIMEOUT: '20m' } })).keepBusy()
  let worker = job.start()
  for (let kills = 0; kills < 5; kills++) {
    await job.strike(() => worker.kill())
    worker = job.restart(worker)
  }
  await job.finish()
  expect(claims(worker)).toHaveLength(3)
  expect(job.workers.flatMap((each) => each.lines(/"level":"(warn|error)"/))).toEqual([])
})

test('SIGTERM commits, mirrors the offsets and exits 0', async () => {
  const job = (await freshJob()).keepBusy()
  const worker = job.start()
  expect(await job.strike(() => worker.stop())).toBe(0)

  const offsets = await job.offsets()
  const reported = worker.lines(/"committed"/).reduce((sum, { records }) => sum + records, 0)
  expect(offsets.reduce((sum, offset) => sum + offset)).toBe(reported)
  expect(Object.values(await committedOffsets(job.brokers, job.application, job.topic))).toEqual(offsets)
  job.restart(worker)
  await job.finish()
})

test('SIGTERM commits a batch that is not due yet', async () => {
  const job = await freshJob({ partitions: 1, env: { MILLRACE_COMMIT_AGE: '1m' } })
  await job.traffic.send(1, 0)
  await job.traffic.send(10_000, 10)
  const worker = job.start()
  await worker.logged(/task claimed/)
  // Only a task's first batch is committed early. Its offset is mirrored while the second fills.
  const first = await worker.until(
    async () => (await committedOffsets(job.brokers, job.application, job.topic))[0] || null,
  )
  expect(await job.offsets()).toEqual([first])

  expect(await worker.stop()).toBe(0)
  const [offset] = await job.offsets()
  expect(offset).toBeGreaterThan(first)
  expect(offset).toBeLessThan(10_000)
  job.restart(worker, { SLEEPS: undefined })
  await job.finish()
})

test('state of a hundred times the batch memory is compacted, and restored from its snapshot', async () => {
  const env = { MILLRACE_BATCH_MEMORY: '128KB', MILLRACE_CACHE_MEMORY: '128KB', PADDING: '2000' }
  const job = await freshJob({ partitions: 2, keysPerPartition: 3500, env })
  await job.traffic.send(3 * 3500, 0)
  const first = job.start()
  await job.caughtUp()
  job.keepBusy()
  await job.strike(() => first.kill())

  const tasks = await job.query(`select snapshot_bytes::integer as bytes,
    (select count(*)::integer from millrace.changelog where partition = tasks.partition and parent_id = '0.0') as oldest
    from millrace.tasks`)
  expect(tasks).toEqual(Array(2).fill({ bytes: expect.toSatisfy((bytes) => bytes > 2e6), oldest: 0 }))
  await job.quiet()
  await job.traffic.send(3500, 0)
  job.start()
  await job.finish()
})

test('one worker runs 256 partitions, and finds them on its disk after a crash', async () => {
  const job = (await freshJob({ partitions: 256, keysPerPartition: 3 })).keepBusy()
  const first = job.start()
  await job.strike(() => first.kill())
  const second = job.restart(first)
  await job.progress()
  await job.finish()
  expect(claims(second)).toHaveLength(256)
  expect(await second.stop()).toBe(0)
  expect(second.lines(/"level":"(warn|error)"/)).toEqual([])
})
