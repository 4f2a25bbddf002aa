import { expect, onTestFinished, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { parseLog, type WorkerProcess } from '../support/millrace.ts'
import { startPostgres } from '../support/postgres-server.ts'
import { produce } from '../support/produce.ts'
import { freshJob } from './fresh-job.ts'
import type { Job } from './job.ts'
import { claims, spread } from './owners.ts'

const MAX_BATCH = 200
const SPOOL_BYTES = 256 * 1024
const LIMITS = {
  MILLRACE_MAX_BATCH: `${MAX_BATCH}`,
  MILLRACE_SPOOL_LIMIT: `${SPOOL_BYTES}B`,
  MILLRACE_QUEUE_MEMORY: '16KB',
  MILLRACE_RAMP_TIME: '500ms',
  SLEEPS: '',
}

const states = (worker: WorkerProcess) => worker.lines(/the worker is/).map(({ state }) => state)

async function spooledBytes(job: Job, { stateDir }: WorkerProcess) {
  const { stdout } = await job.command(['spool', '--json'], { MILLRACE_STATE_DIR: stateDir })
  return parseLog(stdout).reduce((sum, { bytes }) => sum + bytes, 0)
}

async function sendBatches(job: Job, batches: number) {
  for (let i = 0; i < batches; i++) await job.traffic.send(100)
}

async function finishWithinLimits(job: Job) {
  await job.finish()
  const sql = `select count(*) from seen group by xmin::text having count(*) > ${MAX_BATCH}`
  expect(await job.query(sql)).toEqual([])
}

/** A worker that has committed some input, and whose sink then takes 10 ms for each row. */
async function behindSlowSink(env = {}) {
  const job = await freshJob({ env: { ...LIMITS, MILLRACE_SLOW_COMMIT: '100ms', ...env } })
  await job.traffic.send(10)
  const worker = job.start()
  await job.caughtUp()
  await job.query(`create function dawdle() returns trigger language plpgsql as
      $$ begin perform pg_sleep(0.01); return new; end $$;
    create trigger dawdle before insert on seen for each row execute function dawdle()`)
  await sendBatches(job, 40)
  await worker.logged(/"state":"slowed","bottleneck":"sink"/)
  return { job, worker }
}

test('a stopped sink: the spool fills to its mark, and the worker recovers by itself with no rebalance', async () => {
  const postgres = await startPostgres()
  onTestFinished(() => postgres.stop())
  const job = await freshJob({ databaseUrl: await postgres.createDatabase(), env: LIMITS })
  await job.traffic.send(10)
  const worker = job.start()
  await job.caughtUp()
  await postgres.shutDown()
  await sendBatches(job, 40)
  await worker.logged(/"state":"paused","bottleneck":"sink"/)
  await worker.logged(/SPOOL_FULL/)
  expect(await spooledBytes(job, worker)).toBeLessThanOrEqual(SPOOL_BYTES)

  await postgres.start()
  await finishWithinLimits(job)
  await worker.logged(/"state":"healthy"/)
  expect(states(worker).filter((state) => state !== 'slowed')).toEqual(['paused', 'recovering', 'healthy'])
  expect(claims(worker)).toHaveLength(3)
})

test('a crash with a backlog: what a slow sink left in the spool is replayed', async () => {
  const { job, worker } = await behindSlowSink()
  await worker.logged(/SPOOL_FULL/)
  await worker.kill()
  const bytes = await spooledBytes(job, worker)
  expect([bytes > SPOOL_BYTES / 2, bytes <= SPOOL_BYTES]).toEqual([true, true])
  expect(Math.max(...(await job.offsets()))).toBeLessThan(2000)

  await job.query('drop function dawdle cascade')
  job.restart(worker)
  await finishWithinLimits(job)
})

test('shutdown with full queues: what was processed is committed, and the rest is left for the next worker', async () => {
  const { job, worker } = await behindSlowSink()
  expect(await worker.stop()).toBe(0)
  expect(worker.lines(/out of time/)).toEqual([])
  const offsets = await job.offsets()
  expect(Math.max(...offsets)).toBeLessThan(2000)
  expect(await job.query('select from seen')).toHaveLength(offsets.reduce((sum, at) => sum + at))

  await job.query('drop function dawdle cascade')
  job.restart(worker)
  await finishWithinLimits(job)
})

test('pause and resume: a pause outlasts the session timeout and a restart, and moves no task', async () => {
  const job = await freshJob({
    partitions: 2,
    env: { ...LIMITS, SLEEPS: 'true', MILLRACE_SESSION_TIMEOUT: '2s' },
  })
  const first = job.keepBusy().start()
  await spread([first], [2])
  const one = ['--topic', job.topic, '--partition', '0']
  await job.strike(() => job.command(['pause', ...one]))
  const { time } = await first.logged(/"state":"paused".*an operator has paused/)
  // Its last batch may still be on its way.
  for (let commits = 0; commits < 2; commits++) await job.progress([1])
  const [pausedAt] = await job.offsets()
  while (Date.now() < time + 3000) await job.progress([1])
  expect((await job.offsets())[0]).toBe(pausedAt)
  expect(claims(first)).toHaveLength(2)

  expect((await job.command(['pause'])).stdout).toMatch(/application .* is paused/)
  expect(await job.command(['resume', ...one])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('PAUSE_WIDER'),
  })
  expect(await first.stop()).toBe(0)
  const before = await job.offsets()
  const second = job.restart(first)
  await spread([first, second], [0, 2])
  await second.logged(/"state":"paused"/)
  const refusals = [
    ['--partition', '0'],
    ['--topic', 'other'],
    ['--topic', job.topic, '--partition', '2'],
  ]
  const outcomes = await Promise.all(refusals.map((flags) => job.command(['pause', ...flags])))
  expect(outcomes.map(({ stderr }) => stderr.match(/\[(\w+)]/)[1])).toEqual([
    'SETTING_INVALID',
    'TOPIC_UNKNOWN',
    'PARTITION_UNKNOWN',
  ])
  expect(await job.offsets()).toEqual([pausedAt, before[1]])

  expect((await job.command(['resume'])).code).toBe(0)
  await finishWithinLimits(job)
  await second.logged(/"state":"healthy"/)
  expect(claims(second)).toHaveLength(2)
  const audit = await job.query('select action from millrace.audit order by id')
  expect(audit.map(({ action }) => action)).toEqual(['pause', 'pause', 'resume'])
})

test('on default settings a flood halts before it is committed, and resume lets it through', async () => {
  const job = await freshJob({ partitions: 1 })
  await produce(job.brokers, job.topic, Array(12_000).fill({ key: 'any', value: 'not JSON' }))
  const letters = async () => (await job.query('select count(*)::int from millrace.dead_letters'))[0].count
  expect(await job.command(['run', '--until-caught-up'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/50% of 10000 .*decode value.*millrace resume.*\[DEAD_LETTER_FLOOD]/),
  })
  const worker = job.start()
  await worker.logged(/"state":"halted"/)
  expect(await letters()).toBeLessThan(5000)

  expect((await job.command(['resume'])).stdout).toMatch(/keeps its flood/)
  await eventually(async () => expect(await letters()).toBe(12_000))
  await worker.logged(/"state":"healthy"/)
})
