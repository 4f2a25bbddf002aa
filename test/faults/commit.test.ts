import { expect, onTestFinished, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { committedOffsets } from '../support/kafka-admin.ts'
import { startPostgresProxy } from '../support/postgres-proxy.ts'
import { freshJob } from './fresh-job.ts'
import type { Job } from './job.ts'
import { claims, spread } from './owners.ts'

const WITH_ROWS = { matching: /seen/ }

async function jobWithProxy(partitions = 3) {
  const job = await freshJob({ partitions })
  const proxy = await startPostgresProxy(job.databaseUrl)
  onTestFinished(() => proxy.stop())
  return { job: job.keepBusy(), proxy, worker: job.start({ DATABASE_URL: proxy.url }) }
}

/** Waits for the offsets in Kafka to reach those in Postgres, and fails if one ever passes. */
async function mirrorLevels(job: Job) {
  const ahead = []
  await eventually(async () => {
    const mirrored = await committedOffsets(job.brokers, job.application, job.topic)
    const stored = await job.offsets()
    ahead.push(...stored.filter((offset, partition) => mirrored[partition] > offset))
    return ahead.length > 0 || stored.every((offset, partition) => mirrored[partition] === offset)
  })
  expect(ahead).toEqual([])
}

test('a COMMIT whose reply is lost counts once, and costs no claim', async () => {
  const { job, proxy, worker } = await jobWithProxy()
  for (let losses = 0; losses < 4; losses++) await job.strike(() => proxy.dropNextCommitReply(WITH_ROWS))
  await job.finish()
  expect(claims(worker)).toHaveLength(3)
})

test('a claim whose reply is lost is made again', async () => {
  const { job, proxy } = await jobWithProxy()
  await proxy.dropNextCommitReply({ matching: /and revision = / })
  await job.progress()
  await job.finish()
})

test('while COMMIT is held, and when it is then cut or let through, Kafka is never ahead of Postgres', async () => {
  const { job, proxy } = await jobWithProxy()
  for (const end of ['cut', 'release']) {
    const held = await job.strike(() => proxy.holdNextCommit(WITH_ROWS))
    await mirrorLevels(job)
    held[end]()
  }
  await job.finish()
  await mirrorLevels(job)
})

test('while every COMMIT fails, Kafka is never ahead of Postgres', async () => {
  const job = (await freshJob()).keepBusy()
  const worker = job.start()
  await job.strike(() =>
    job.query(`create sequence attempts;
      create function fail() returns trigger language plpgsql as
        $$ begin perform nextval('attempts'); raise 'no space left' using errcode = 'disk_full'; end $$;
      create constraint trigger fail after insert on seen initially deferred for each row execute function fail()`),
  )
  await worker.logged(/waiting: .*no space left/)
  await eventually(async () => {
    await mirrorLevels(job)
    return (await job.query('select from attempts where last_value > 18')).length > 0
  })
  await mirrorLevels(job)
  await job.query('drop function fail cascade')
  await job.finish()
})

test('a worker that freezes inside its transaction is replaced, and its COMMIT is void when it wakes', async () => {
  const { job, proxy, worker } = await jobWithProxy(4)
  const other = job.start()
  await spread([worker, other], [2, 2])
  const held = await job.strike(() => proxy.holdNextCommit(WITH_ROWS))
  worker.signal('SIGSTOP')
  await spread([worker, other], [0, 4])
  await job.progress()

  held.release()
  worker.signal('SIGCONT')
  await spread([worker, other], [2, 2])
  await job.finish()
})
