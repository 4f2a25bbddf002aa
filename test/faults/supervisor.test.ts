import { expect, onTestFinished, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { processTree } from '../support/process-tree.ts'
import { run } from '../support/run.ts'
import { freshJob } from './fresh-job.ts'
import { claims } from './owners.ts'

const CONNECTIONS =
  "select from pg_stat_activity where datname = current_database() and application_name = 'millrace'"

/** A process that has ended and has not been reaped yet does not count. */
async function alive(pids: number[]) {
  const table = await run('ps', ['-A', '-o', 'pid=', '-o', 'stat='])
  return pids.filter((pid) => new RegExp(`^\\s*${pid}\\s+[^Z\\s]`, 'm').test(table))
}

function claimants(supervisor) {
  return [...new Set<number>(supervisor.lines(/task claimed/).map(({ pid }) => pid))]
}

test('--workers restarts a dead worker, keeps to three connections each, and stops them all', async () => {
  const job = (await freshJob({ partitions: 12, env: { MILLRACE_SESSION_TIMEOUT: '20m' } })).keepBusy()
  const supervisor = job.start({}, ['--workers', '3'])
  await supervisor.until(() => claimants(supervisor).length === 3)
  await job.progress()
  const { length: connections } = await job.query(CONNECTIONS)
  expect(connections).toBeGreaterThanOrEqual(3)
  expect(connections).toBeLessThanOrEqual(9)

  const [victim] = claimants(supervisor)
  await job.strike(() => process.kill(victim, 'SIGKILL'))
  expect(await supervisor.logged(/is started again/)).toMatchObject({ worker: victim, signal: 'SIGKILL' })
  await supervisor.until(() => claimants(supervisor).length === 4)

  const tree = processTree(supervisor.pid)
  expect(await job.strike(() => supervisor.stop())).toBe(0)
  expect(await alive(tree)).toEqual([])
  await job.quiet()
  const env = { MILLRACE_STATE_DIR: supervisor.stateDir }
  expect((await job.command(['run', '--workers=2', '--until-caught-up'], env)).code).toBe(0)
  expect(await job.offsets()).toEqual(job.traffic.ends)
  await job.finish()
})

test('workers do not outlive a supervisor that is killed', async () => {
  const job = (await freshJob({ partitions: 2 })).keepBusy()
  const supervisor = job.start({}, ['--workers', '2'])
  await supervisor.until(() => claimants(supervisor).length === 2)
  const workers = claimants(supervisor)
  expect(await alive(workers)).toEqual(workers)
  await job.strike(() => supervisor.stop('SIGKILL'))
  await eventually(async () => expect(await alive(workers)).toEqual([]))
  job.restart(supervisor)
  await job.finish()
})

test('a second SIGTERM ends the supervisor, and a worker that is stuck in a callback', async () => {
  const job = await freshJob({ partitions: 2, env: { MILLRACE_STUCK_AFTER: '2s' } })
  const supervisor = job.start({}, ['--workers', '2'])
  await supervisor.until(() => claimants(supervisor).length === 2)
  const workers = claimants(supervisor)
  onTestFinished(async () => {
    for (const pid of await alive(workers)) process.kill(pid, 'SIGKILL')
  })
  const { length: claimed } = claims(supervisor)
  await job.traffic.send((partition) => partition, 3_600_000)
  // The task moves only once its worker is stuck.
  await supervisor.until(() => claims(supervisor).length > claimed)

  await eventually(() => {
    if (supervisor.running) supervisor.signal('SIGTERM')
    return !supervisor.running
  })
  expect(await supervisor.exited).toBe('SIGTERM')
  await eventually(async () => expect(await alive(workers)).toEqual([]))
})

test('what refuses one worker at the start ends the supervisor with its message', async () => {
  const job = await freshJob({ partitions: 1 })
  const outcome = await job.command(['run', '--workers=2'], { TOPIC: 'no-such-topic' })
  expect(outcome).toMatchObject({ code: 1, stderr: expect.stringContaining('no-such-topic') })
})
