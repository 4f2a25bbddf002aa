import { test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { processTree } from '../support/process-tree.ts'
import { replicatedJob } from './replicated-job.ts'

test('live connections leave a server that has turned read-only for the promoted replica', async () => {
  const { job, worker, turnReadOnly, promote } = await replicatedJob()
  await job.strike(turnReadOnly)
  await worker.logged(/waiting: .*read-only/)
  await promote()
  await job.finish()
})

test('a primary that falls silent with its connections open is named and given up', async () => {
  const { job, worker, primary, leaveReplicaBehind, promote } = await replicatedJob()
  await leaveReplicaBehind()
  await job.strike(async () => {
    // The test's own reads would never be answered either.
    await job.quiet()
    for (const pid of processTree(primary.pid)) process.kill(pid, 'SIGSTOP')
  })
  await promote()
  await worker.logged(/waiting: Postgres at .* no answer/)
  await job.finish()
})

test('an idle worker redoes the commits that were lost with the primary', async () => {
  const { job, primary, leaveReplicaBehind, promote } = await replicatedJob()
  await leaveReplicaBehind()
  await job.finish()
  await primary.kill()
  await promote()
  await job.finish()
})

test('a disk that is ahead of the promoted replica is rebuilt', async () => {
  const { job, worker, primary, leaveReplicaBehind, promote } = await replicatedJob()
  await leaveReplicaBehind()
  const commits = 'select split_part(commit_id, $1, 1)::integer as sequence from millrace.tasks'
  const sequences = async () => (await job.query(commits, ['.'])).map(({ sequence }) => sequence)
  await job.strike(() => worker.kill())
  const lost = Math.max(...(await sequences()))
  await primary.kill()
  await promote()

  // Another worker takes the new history past the sequence numbers that the first one's disk has.
  const other = job.start()
  await eventually(async () => Math.min(...(await sequences())) > lost)
  await job.strike(() => other.stop())
  job.restart(worker)
  await job.finish()
})
