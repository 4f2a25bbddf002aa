import { existsSync, globSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest'
import { DAMAGE } from '../spool/damage.ts'
import { eventually } from '../support/eventually.ts'
import { committedOffsets, deleteRecords } from '../support/kafka-admin.ts'
import { freshFolder, parseLog, type WorkerProcess } from '../support/millrace.ts'
import { type PostgresServer, startPostgres } from '../support/postgres-server.ts'
import { freshJob } from './fresh-job.ts'
import type { Job } from './job.ts'
import { claims, spread } from './owners.ts'

let postgres: PostgresServer

beforeAll(async () => {
  postgres = await startPostgres()
})

afterEach(({ task }) => (task.result?.state === 'fail' ? postgres.restart() : undefined))
afterAll(() => postgres?.stop())

/** A worker that has committed 20 records of each partition, and has then lost Postgres. */
async function outage(partitions: number, env = {}) {
  const job = await freshJob({
    partitions,
    databaseUrl: await postgres.createDatabase(),
    env: { SLEEPS: '', ...env },
  })
  await job.traffic.send(20)
  const worker = job.start()
  await job.caughtUp()
  await eventually(async () => {
    expect(Object.values(await committedOffsets(job.brokers, job.application, job.topic))).toEqual(
      job.traffic.ends,
    )
  })
  expect(existsSync(join(worker.stateDir, job.application, '0', 'spool'))).toBe(false)
  await postgres.shutDown()
  return { job, worker }
}

const inSlotOf = ({ stateDir }: WorkerProcess) => ({ MILLRACE_STATE_DIR: stateDir })

const segments = (job: Job, { stateDir }: WorkerProcess, partition: number | '*' = '*') =>
  globSync(join(stateDir, job.application, '0', 'spool', `${job.topic}-${partition}`, 'segment-*.log')).sort()

async function spools(job: Job, worker: WorkerProcess, ...flags: string[]) {
  const { code, stdout } = await job.command(['spool', '--json', ...flags], inSlotOf(worker))
  return { code, reports: parseLog(stdout) }
}

/** Waits until the spool has all that has been sent, from the offset in Postgres on. */
function spooled(job: Job, worker: WorkerProcess) {
  return eventually(async () => {
    const { code, reports } = await spools(job, worker, '--verify')
    expect({ code, reports }).toMatchObject({
      code: 0,
      reports: job.traffic.ends.map((next) => ({ ranges: [{ from: 20, next }] })),
    })
  })
}

async function sendBatches(job: Job, batches: number) {
  for (let i = 0; i < batches; i++) await job.traffic.send(100)
}

async function expire(job: Job, partitions = [...job.traffic.ends.keys()]) {
  for (const p of partitions) await deleteRecords(job.brokers, job.topic, p, job.traffic.ends[p])
}

test('records that Kafka deletes while Postgres is down arrive once, through a kill and a start in the outage', async () => {
  const { job, worker } = await outage(3, { MILLRACE_SESSION_TIMEOUT: undefined })
  await sendBatches(job, 5)
  await spooled(job, worker)
  await expire(job)
  await worker.kill()

  const next = job.restart(worker)
  await sendBatches(job, 5)
  await spooled(job, next)
  await expire(job)
  await postgres.start()
  await job.traffic.send(50)
  await job.finish()
  await eventually(() => segments(job, next).length === 0)
  expect(next.lines(/"level":"error"/)).toEqual([])
  expect(await next.stop()).toBe(0)
})

test('a task halts while the holder of its input is away, moves to it on its return, and then moves back', async () => {
  const { job, worker } = await outage(2)
  await sendBatches(job, 3)
  await spooled(job, worker)
  await expire(job)
  expect(await worker.stop()).toBe(0)
  await postgres.start()

  const other = job.start()
  for (const p of [0, 1]) await other.logged(new RegExp(`halted: Partition ${p} .*offsets 20 to 319 .*spool`))
  const accept = ['accept', '--topic', job.topic]
  expect((await job.command([...accept, '--dry-run'])).stdout).toMatch(
    /given up .*spool .* may still hold them/,
  )
  expect((await job.command(accept, inSlotOf(worker))).stdout).toMatch(
    /a spool holds the records from offset 20/,
  )
  expect(await job.offsets()).toEqual([20, 20])

  await job.traffic.send(50)
  const holder = job.restart(worker)
  await job.finish()
  expect(claims(holder).sort()).toEqual(['1-0', '1-1'])
  await spread([other, holder], [1, 1])
  await eventually(() => [other, holder].flatMap((each) => segments(job, each)).length === 0)
})

test('a worker with a new slot spools from the mirrored offsets, encrypted, and catches up only with that key', async () => {
  const keyFile = join(freshFolder(), 'key')
  writeFileSync(keyFile, `${'5e'.repeat(32)}\n`)
  const withKey = { MILLRACE_SPOOL_KEY_FILE: keyFile }
  const { job, worker: first } = await outage(2)
  await first.stop()
  const worker = job.start(withKey)
  await sendBatches(job, 3)
  await spooled(job, worker)
  await expire(job)
  await worker.kill()
  await postgres.start()
  expect(
    segments(job, worker)
      .map((file) => readFileSync(file, 'latin1'))
      .join(),
  ).not.toContain('key-0-1')

  const catchUp = (env) => job.command(['run', '--until-caught-up'], { ...inSlotOf(worker), ...env })
  const wrong = await catchUp({ MILLRACE_SPOOL_KEY: '6f'.repeat(32) })
  expect(wrong).toMatchObject({ code: 1, stderr: expect.stringMatching(/another key.*\[SPOOL_WRONG_KEY]/) })
  expect(wrong.stderr).not.toContain('6f6f')
  expect((await catchUp(withKey)).code).toBe(0)
  expect(await job.offsets()).toEqual(job.traffic.ends)
  await job.finish()
})

test('at the limit the spool pauses, and the rest comes from Kafka', async () => {
  const { job, worker } = await outage(2, { MILLRACE_SPOOL_LIMIT: '128KB' })
  await sendBatches(job, 40)
  await worker.logged(/SPOOL_FULL/)
  await worker.kill()
  const { reports } = await spools(job, worker)
  const bytes = reports[0].bytes + reports[1].bytes
  expect(bytes).toBeGreaterThan(0.7 * 128 * 1024)
  expect(bytes).toBeLessThanOrEqual(128 * 1024)
  for (const { partition, ranges } of reports) {
    expect(ranges[0].next).toBeLessThan(job.traffic.ends[partition])
    await deleteRecords(job.brokers, job.topic, partition, ranges[0].next)
  }
  job.restart(worker)
  await postgres.start()
  await job.finish()
})

test('damage is mended from Kafka, and where Kafka lacks the range only that range is named and given up', async () => {
  const { job, worker } = await outage(4, { MILLRACE_SPOOL_LIMIT: '256KB', VERSION: 'stateless' })
  await sendBatches(job, 12)
  await spooled(job, worker)
  await worker.kill()
  await postgres.start()
  DAMAGE['torn tail'](segments(job, worker, 0).at(-1), 0.9)
  DAMAGE['flipped byte'](segments(job, worker, 1)[0], 0.5)
  rmSync(segments(job, worker, 2)[1])
  DAMAGE['flipped byte'](segments(job, worker, 3)[0], 0.5)
  await expire(job, [3])

  const table = await job.command(['spool', '--verify'], inSlotOf(worker))
  expect(table).toMatchObject({ code: 1, stderr: expect.stringContaining('[SPOOL_DAMAGED]') })
  expect(table.stdout).toMatch(
    /\/0: .* torn .*\n.*\/1: .* is damaged .*\n.*\/2: segment-000002.log is missing/,
  )
  const [{ next: from }, { from: next }] = (await spools(job, worker, '--verify')).reports[3].ranges
  const lost = new RegExp(`offsets ${from} to ${next - 1} were deleted`)

  const catchUp = () => job.command(['run', '--until-caught-up'], inSlotOf(worker))
  expect(await catchUp()).toMatchObject({ code: 1, stderr: expect.stringMatching(lost) })
  expect(await job.offsets()).toEqual([...job.traffic.ends.slice(0, 3), from])
  expect((await job.command(['accept', '--topic', job.topic], inSlotOf(worker))).stdout).toMatch(lost)
  expect((await catchUp()).code).toBe(0)

  const numbers = [...job.traffic.keys.keys()].filter((n) => job.traffic.keys[n].startsWith('key-3-'))
  for (const n of numbers.slice(from, next)) job.traffic.keys[n] = undefined
  await job.finish()
})
