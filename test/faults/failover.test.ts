import { test } from 'vitest'
import { replicatedJob } from './replicated-job.ts'

test('commits that the promoted replica lacks are made again', async () => {
  const { job, primary, leaveReplicaBehind, promote } = await replicatedJob()
  await leaveReplicaBehind()
  await job.strike(() => primary.kill())
  await promote()
  await job.finish()
})

test('an idle worker leaves a primary that has turned read-only, and redoes what the new one lacks', async () => {
  const { job, worker, leaveReplicaBehind, turnReadOnly, promote } = await replicatedJob()
  await leaveReplicaBehind()
  await job.finish()
  await turnReadOnly()
  await promote()
  await worker.logged(/waiting: .*read-only/)
  await job.finish()
})
