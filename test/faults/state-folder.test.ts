import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import type { WorkerProcess } from '../support/millrace.ts'
import { freshJob } from './fresh-job.ts'
import type { Job } from './job.ts'
import { DAMAGE } from './lmdb-damage.ts'

const KEYS = 300

/** A busy job whose tasks have enough keys on disk for a tree with upper pages. */
async function jobWithState(partitions: number, env = {}) {
  const job = await freshJob({ partitions, keysPerPartition: KEYS, env: { PADDING: '16', ...env } })
  await job.traffic.send(KEYS, 0)
  const first = job.start()
  await job.caughtUp()
  // Small commits reach the disk some time later, and a clean stop writes them all.
  expect(await first.stop()).toBe(0)
  const worker = job.restart(first)
  return { job: job.keepBusy(), worker, slot: join(worker.stateDir, job.application, '0') }
}

/** A wrong value shows only once its key is read. */
async function readEveryKey(job: Job) {
  await job.quiet()
  await job.traffic.send(KEYS, 0)
  await job.finish()
}

function rebuilt(worker: WorkerProcess, why: RegExp) {
  return worker.lines(why).map(({ task }) => task)
}

test('each kind of damage is found and rebuilt, and sound tasks keep their state', async () => {
  const kinds = Object.values(DAMAGE)
  const { job, worker, slot } = await jobWithState(kinds.length + 3)
  await job.strike(() => worker.kill())
  for (const [partition, damage] of kinds.entries()) damage(join(slot, `1-${partition}`))
  truncateSync(join(slot, `1-${kinds.length}`, 'data.mdb'))
  writeFileSync(join(slot, `1-${kinds.length + 1}`, 'lock.mdb'), Buffer.alloc(8192, 'noise'))

  const next = job.restart(worker)
  await readEveryKey(job)
  expect(rebuilt(next, /is damaged/).sort()).toEqual(kinds.map((_, partition) => `1-${partition}`))
  expect(await next.stop()).toBe(0)
})

test('values that go bad under a running worker are rebuilt, and make no dead letters', async () => {
  const { job, worker, slot } = await jobWithState(2, {
    MILLRACE_BATCH_MEMORY: '16KB',
    MILLRACE_CACHE_MEMORY: '16KB',
  })
  await job.strike(() => {
    worker.signal('SIGSTOP')
    DAMAGE['flipped values'](join(slot, '1-0'))
    worker.signal('SIGCONT')
  })
  await worker.logged(/STATE_DAMAGED/)
  await readEveryKey(job)
})

test('a folder that is deleted costs a restore, whether its worker is running or not', async () => {
  const { job, worker } = await jobWithState(2, {
    MILLRACE_BATCH_MEMORY: '16KB',
    MILLRACE_CACHE_MEMORY: '16KB',
  })
  await job.strike(() => rmSync(worker.stateDir, { recursive: true }))
  expect(await job.strike(() => worker.stop())).toBe(0)

  const second = job.restart(worker)
  await job.strike(() => second.kill())
  rmSync(second.stateDir, { recursive: true })
  job.restart(second)
  await readEveryKey(job)
})

test('state is rebuilt after an unclean reboot or with a garbled slot.json, and kept after a clean stop', async () => {
  const { job, worker, slot } = await jobWithState(2)
  const file = join(slot, 'slot.json')
  const record = () => JSON.parse(readFileSync(file, 'utf8'))

  await job.strike(() => worker.kill())
  expect(record().unsyncedIn).toEqual(expect.any(String))
  writeFileSync(file, JSON.stringify({ ...record(), unsyncedIn: 'an earlier boot' }))
  const rebooted = job.restart(worker)
  expect(await job.strike(() => rebooted.stop())).toBe(0)
  expect(rebuilt(rebooted, /lost writes in a reboot/).sort()).toEqual(['1-0', '1-1'])

  expect(record().unsyncedIn).toBeNull()
  const trusting = job.restart(worker)
  expect(await job.strike(() => trusting.stop())).toBe(0)
  expect(rebuilt(trusting, /rebuilt/)).toEqual([])

  writeFileSync(file, Buffer.alloc(100, 0xfe))
  const last = job.restart(worker)
  await readEveryKey(job)
  expect(rebuilt(last, /rebuilt/).sort()).toEqual(['1-0', '1-1'])
})
