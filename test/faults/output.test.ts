import { expect, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { finishRelay, freshRelay, waiting } from './relay.ts'

test('two repartitions and a topic lose and repeat nothing through kills and a frozen worker', async () => {
  const job = (await freshRelay()).keepBusy()
  let worker = job.start()
  // A frozen worker's outbox stands still, so each fault can wait for a moment at which it holds output.
  const freezeWithOutput = () =>
    eventually(async () => {
      worker.signal('SIGSTOP')
      if ((await waiting(job)) > 0) return true
      worker.signal('SIGCONT')
      return false
    })
  for (let kills = 0; kills < 2; kills++) {
    await job.strike(() => freezeWithOutput().then(() => worker.kill()))
    worker = job.restart(worker)
  }

  await job.strike(freezeWithOutput)
  job.start()
  await job.progress()
  worker.signal('SIGCONT')
  await worker.logged(/task closed/)
  await job.progress()
  await finishRelay(job)
  expect(job.workers.flatMap((each) => each.lines(/OUTPUT_/))).toEqual([])
})
