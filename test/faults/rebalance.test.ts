import { expect, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { withAdmin } from '../support/kafka-topic.ts'
import { freshJob } from './fresh-job.ts'
import { claims, holdings, spread } from './owners.ts'

test('scaling from one worker to three and back claims only the tasks that move', async () => {
  const job = (await freshJob({ partitions: 6, env: { MILLRACE_SESSION_TIMEOUT: '20m' } })).keepBusy()
  const first = job.start()
  const second = await job.strike(() => job.start())
  await spread([first, second], [3, 3])
  const third = await job.strike(() => job.start())
  await spread(job.workers, [2, 2, 2])
  expect(job.workers.map((worker) => claims(worker).length)).toEqual([6, 3, 2])

  expect(await job.strike(() => third.stop())).toBe(0)
  await spread(job.workers, [3, 3, 0])
  expect(await job.strike(() => second.stop())).toBe(0)
  await spread(job.workers, [6, 0, 0])
  await job.finish()
  expect(job.workers.map((worker) => claims(worker).length)).toEqual([10, 4, 2])
  expect(job.workers.flatMap((worker) => worker.lines(/"level":"(warn|error)"/))).toEqual([])
})

test('in a planned move, the old owner works on until the new one has restored', async () => {
  const job = await freshJob({ partitions: 2, env: { PADDING: '8000' } })
  const old = job.keepBusy().start()
  await eventually(
    async () => (await job.query('select from millrace.tasks where snapshot_id is not null')).length === 2,
  )

  // The new worker's role may not read snapshots yet, so its restore cannot end.
  const { role, url } = await job.createRole()
  await job.query(`revoke select on millrace.snapshots from ${role}`)
  const next = job.start({ DATABASE_URL: url })
  await next.logged(/cannot read a snapshot/)
  await job.strike(() => old.signal('SIGTERM'))
  await old.logged(/handing tasks to the other workers/)
  await job.progress()
  expect(claims(next)).toEqual([])

  await job.query(`grant select on millrace.snapshots to ${role}`)
  expect(await old.exited).toBe(0)
  await spread([old, next], [0, 2])
  await job.finish()
})

test('a callback slower than the session timeout keeps its tasks, and a stuck one loses them', async () => {
  const job = await freshJob({ partitions: 2, env: { MILLRACE_SESSION_TIMEOUT: '2s' } })
  const slow = job.start({ MILLRACE_STUCK_AFTER: '6s' })
  const quick = job.start({ SLEEPS: undefined })
  await spread([slow, quick], [1, 1])
  const before = job.workers.map(claims)
  const [[task]] = holdings([slow, quick])
  const toSlow = (partition: number) => Number(`1-${partition}` === task)

  await job.traffic.send(toSlow, 3500)
  await job.caughtUp()
  expect(job.workers.map(claims)).toEqual(before)

  await job.traffic.send(toSlow, 3_600_000)
  await spread([slow, quick], [0, 2])
  await job.finish()
  expect(slow.running).toBe(true)
})

test('a rolling deploy that adds a stateless step runs beside the old code', async () => {
  const job = (await freshJob({ partitions: 2 })).keepBusy()
  const old = job.start()
  const next = await job.strike(() => job.start({ VERSION: 'step' }))
  await spread([old, next], [1, 1])
  expect(await job.strike(() => old.stop())).toBe(0)
  await job.finish()
})

test('once a deploy has added a store, old code never claims a task back', async () => {
  const job = (await freshJob({ partitions: 2 })).keepBusy()
  const old = job.start()
  const next = await job.strike(() => job.start({ VERSION: 'store' }))
  await old.logged(/newer code has changed the state/)
  await spread([old, next], [0, 2])

  await job.strike(() => next.kill())
  await eventually(async () => {
    const groups = await withAdmin(job.brokers, (admin) =>
      admin.describeGroups({ groups: [job.application] }),
    )
    expect(groups.get(job.application).members.size).toBe(1)
  })
  const refused = await job.command(['run'])
  expect(refused).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/no step is named counts.*PLAN_CONFLICT/),
  })
  job.restart(next, { VERSION: 'store' })
  await job.finish()
  expect(claims(old)).toHaveLength(2)

  const since = new Map(next.lines(/task claimed/).map(({ task, offset }) => [task, offset]))
  const counted =
    await job.query(`select sum(count)::integer from counts, split_part(key, '-', 2) as partition
    group by partition order by partition`)
  expect(counted).toEqual(
    job.traffic.ends.map((end, partition) => ({ sum: end - since.get(`1-${partition}`) })),
  )
})
