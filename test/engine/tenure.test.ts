import { expect, test, vi } from 'vitest'
import { FakeDisk } from '../simulation/edges/disk.ts'
import { holdReplies, rig, TASK } from './rig.ts'

test('no claim is made until the group confirms the task', async () => {
  const { make, world, until } = rig()
  const worker = make()
  const confirm = vi.spyOn(worker.group, 'confirm').mockResolvedValue(false)
  const claim = vi.spyOn(worker.ledger, 'claim')
  worker.run()
  await until(() => confirm.mock.calls.length === 5)
  expect(claim).not.toHaveBeenCalled()
  expect(world.timeline.now).toBeGreaterThan(500)

  confirm.mockRestore()
  await until(worker.reads)
})

test('a task that is taken away while its confirmation is on the way is not claimed', async () => {
  const { make, assign, world, until } = rig()
  const worker = make()
  const release = holdReplies(worker.group, 'confirm')
  const claim = vi.spyOn(worker.ledger, 'claim')
  worker.run()
  await until(release.isAsked)
  await world.run(100)
  await assign([])
  await world.run(100)

  release()
  await until(() => worker.disks.opened.length === 0)
  expect(claim).not.toHaveBeenCalled()
})

test('a task that is taken away and given back before anyone claims it runs on untouched', async () => {
  const { owner, assign, world } = rig()
  const worker = await owner()
  const read = vi.spyOn(worker.log, 'read')
  await assign([])
  await world.run(1000)
  await assign([TASK])
  await world.run(1000)

  expect(worker.reads()).toBe(true)
  expect(read).not.toHaveBeenCalled()
})

test('a task that is given back while its disk closes is opened again', async ({ onTestFinished }) => {
  const { owner, make, assign, world, until } = rig()
  const first = await owner()
  const second = make().run()
  const closing = Promise.withResolvers()
  const close = vi.spyOn(FakeDisk.prototype, 'close').mockImplementationOnce(async function () {
    await closing.promise
    this.isOpen = false
  })
  onTestFinished(() => close.mockRestore())
  await assign([], [TASK])
  await until(() => close.mock.calls.length === 1)
  await assign([TASK], [])
  await world.run(1000)
  expect(first.reads()).toBe(false)

  closing.resolve()
  await until(() => first.reads() && !second.reads())
})

test('a commit whose reply is lost is settled by a read, with no new claim', async () => {
  const { owner, produce, until, committed, database } = rig()
  const worker = await owner()
  const claim = vi.spyOn(worker.ledger, 'claim')
  const settle = vi.spyOn(worker.ledger, 'settledRow')
  const commit = worker.ledger.commit.bind(worker.ledger)
  vi.spyOn(worker.ledger, 'commit').mockImplementationOnce(async (...args) => {
    await commit(...args)
    database.goDown(500)
    return commit(...args)
  })
  produce(1)
  await until(() => settle.mock.calls.length === 1)
  produce(1)

  await until(() => committed() === 7)
  expect(claim).not.toHaveBeenCalled()
})

test("a fenced worker takes no lock on the new owner's row", async () => {
  const { owner, make, assign, until } = rig()
  const old = await owner()
  const settle = vi.spyOn(old.ledger, 'settledRow')
  make().run()
  await assign([], [TASK])

  await until(() => old.disks.opened.length === 0)
  expect(settle).not.toHaveBeenCalled()
})

test('a commit that is confirmed while the rows are being read is not taken for a fence', async () => {
  const { owner, produce, until, committed, world } = rig()
  const worker = await owner()
  const read = vi.spyOn(worker.log, 'read')
  const release = holdReplies(worker.ledger, 'rows')
  await until(release.isAsked)
  await world.run(100)
  produce(1)
  await until(() => committed() === 6)
  await world.run(100)

  release()
  await world.run(1000)
  expect(read).not.toHaveBeenCalled()
})

test('a gap in the changelog halts the task, and it resumes once the gap is mended', async () => {
  const { owner, make, database, produce, until, committed } = rig()
  await (await owner()).stop()
  const { changelog } = database.tasks.get(TASK)
  database.tasks.get(TASK).changelog = []
  const worker = make().run()
  produce(1)
  await until(() => worker.halts.mock.calls.length > 0)
  expect([worker.halts.mock.calls[0][0].code, committed()]).toEqual(['CHANGELOG_BROKEN', 5])

  database.tasks.get(TASK).changelog = changelog
  await until(() => committed() === 6)
})

test('old code halts on a task that newer code has changed, and stops offering its stage', async () => {
  const { make, database, until } = rig()
  const worker = make().run()
  await until(() => database.tasks.size === 1)
  database.tasks.get(TASK).row.revision++

  await until(() => worker.halts.mock.calls.length > 0)
  expect(worker.halts.mock.calls[0][0].code).toBe('PLAN_SUPERSEDED')
  await until(() => worker.group.offer.stages.length === 0)
  expect(database.journal).toEqual([])
})
