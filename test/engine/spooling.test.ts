import { expect, test, vi } from 'vitest'
import { holdReplies, rig, TASK } from './rig.ts'

const filling = ({ spool }) => spool.filling.map(({ partition, offset }) => `${partition}@${offset}`)

test('a healthy worker spools nothing, and one without its ledger spools from the last commit', async () => {
  const { owner, world, database, produce, until, committed } = rig()
  const worker = await owner()
  const fill = vi.spyOn(worker.spool, 'fill')
  produce(5000)
  await world.run(30_000)
  expect(fill).not.toHaveBeenCalled()

  database.goDown(10_000)
  produce(5)
  await until(() => `${filling(worker)}` === '0@5005', 2000)
  await until(() => committed() === 5010 && filling(worker).length === 0)
  expect(worker.spool.confirmed('orders', 0).offset).toBe(5010)
})

test('a commit that hangs starts the spool, for the tasks that wait behind it too', async () => {
  const { owner, world, produce, until } = rig(3)
  const worker = await owner()
  const release = holdReplies(worker.ledger, 'commit')
  produce(5)
  await world.run(3000)
  produce(5, 1)
  expect(filling(worker)).toEqual([])
  await world.run(10_000)
  // Only the reply is held, so the task's row shows the commit.
  expect(filling(worker).sort()).toEqual(['0@10', '1@0'])
  release()
  await until(() => filling(worker).length === 0)
})

test.each([
  ['is too slow', 2000, 5000],
  ['hangs', 60_000, 10_000],
])(
  'a task that full queues have kept from its first fetch is spooled when a commit %s',
  async (_, slowCommitMs, ms) => {
    const { make, world, produce, until } = rig(2)
    const worker = make({ queueBytes: 1024, maxBatch: 10, minBatch: 10, slowCommitMs })
    const commits = holdReplies(worker.ledger, 'commit')
    const claim = worker.ledger.claim.bind(worker.ledger)
    const late = Promise.withResolvers()
    vi.spyOn(worker.ledger, 'claim').mockImplementation(async (...args) => {
      if (JSON.stringify(args).includes('1-1')) await late.promise
      return claim(...args)
    })
    for (let batch = 0; batch < 10; batch++) produce(100)
    produce(5, 1)
    worker.run()
    await until(commits.isAsked)
    late.resolve()
    await until(() => worker.reads(1))
    await world.run(ms)
    expect(filling(worker)).toContain('1@0')
  },
)

test('a worker that starts in an outage joins with the plan of its slot, spools from the mirror and claims nothing', async () => {
  const { cluster, world, database, coordinator, produce, until, committed, mirrored } = rig()
  const volume = new Map()
  const first = cluster.instance(0, volume)
  const ended = vi.fn()
  void first.worker.run().then(ended)
  produce(5)
  await until(() => mirrored() === 5)
  first.worker.stop()
  await until(() => ended.mock.calls.length > 0 && coordinator.members.size === 0)

  database.goDown(20_000)
  produce(5)
  const next = cluster.instance(0, volume)
  const claim = vi.spyOn(next.ledger, 'claim')
  void next.worker.run()
  await world.run(10_000)
  expect([next.group.tasks, filling(next), claim.mock.calls]).toEqual([[TASK], ['0@5'], []])
  expect(next.spool.confirmed('orders', 0)).toBeUndefined()
  await until(() => committed() === 10 && filling(next).length === 0)
})

test('a worker with a new slot spools only while the group is empty', async () => {
  const { owner, make, world, database, until, mirrored } = rig()
  const first = await owner()
  await until(() => mirrored() === 5)
  database.goDown(60_000)
  const second = make().run()
  await world.run(5000)
  expect(filling(second)).toEqual([])
  await first.stop()
  await until(() => `${filling(second)}` === '0@5', 5000)
})

test('a spool that is far behind is filled after the recovery, and is named where the log has lost its start', async () => {
  const { owner, until } = rig()
  const worker = await owner()
  const oldest = { ...worker.spool.confirmed('orders', 0), spooledAt: worker.process.clock.now() }
  const partitions = [{ topic: 'orders', partition: 0, oldest }]
  vi.spyOn(worker.spool, 'usage').mockReturnValue({ partitions })
  await until(() => filling(worker).length > 0, 70_000)
  expect(worker.process.clock.now() - oldest.spooledAt).toBeGreaterThanOrEqual(60_000)
  expect(worker.group.offer.onlyCopies).toEqual([])

  vi.spyOn(worker.log, 'bounds').mockResolvedValue([{ start: 9, end: 9 }])
  await until(() => `${worker.group.offer.onlyCopies}` === TASK)
  partitions.length = 0
  await until(() => filling(worker).length + worker.group.offer.onlyCopies.length === 0)
})
