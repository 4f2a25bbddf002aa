import { expect, test, vi } from 'vitest'
import { holdReplies, rig, SHUTDOWN_MS, silence, TASK } from './rig.ts'

test('alone, a worker commits the batch behind the one in flight, mirrors it and leaves', async () => {
  const { owner, produce, until, world, committed, mirrored, coordinator } = rig()
  const worker = await owner()
  const release = holdReplies(worker.ledger, 'commit')
  produce(1)
  await until(release.isAsked)
  produce(4)
  await world.run(100)
  expect(committed()).toBe(6)

  world.timeline.after(100, release)
  expect(await worker.stop()).toBeLessThan(200)
  expect([committed(), mirrored(), coordinator.members.size]).toEqual([10, 10, 0])
})

test('with another member, it leaves first and works on until that one has claimed', async () => {
  const { owner, make, assign, produce, until, committed, coordinator } = rig()
  const old = await owner()
  const next = make().run()
  await assign([TASK], [])
  const finishRestore = holdReplies(next.ledger, 'changes')

  old.worker.stop()
  await until(finishRestore.isAsked)
  produce(5)
  await until(() => committed() === 10)
  expect([coordinator.members.size, old.ended, next.reads()]).toEqual([1, undefined, false])

  finishRestore()
  await until(() => old.ended !== undefined && next.reads(), 500)
})

test('if the other never claims, it stops in time for a last commit', async () => {
  const { owner, make, assign } = rig()
  const old = await owner()
  vi.spyOn(make().run().ledger, 'claim').mockImplementation(silence)
  await assign([TASK], [])

  const tookMs = await old.stop()
  expect(tookMs).toBeGreaterThan(SHUTDOWN_MS / 2)
  expect(tookMs).toBeLessThan(SHUTDOWN_MS)
  expect(old.warnings).not.toHaveBeenCalled()
})

test('two workers that stop at once do not wait for each other', async () => {
  const { owner, make, assign, until } = rig()
  const first = await owner()
  const second = make().run()
  await assign([TASK], [])

  first.worker.stop()
  second.worker.stop()
  await until(() => first.ended !== undefined && second.ended !== undefined, 1000)
})

test('a last commit that hangs is given up, and the disk is closed before the worker ends', async () => {
  const { owner, produce, until } = rig()
  const worker = await owner()
  const commit = vi.spyOn(worker.ledger, 'commit').mockImplementation(silence)
  produce(1)
  await until(() => commit.mock.calls.length > 0)

  expect(await worker.stop()).toBeLessThan(SHUTDOWN_MS + 100)
  expect(worker.disks.opened).toEqual([])
  expect(worker.warnings).toHaveBeenCalledWith({}, expect.stringContaining('out of time'))
})

test.each(['hasOthers', 'mirror', 'leave'])(
  'a group whose %s hangs does not make it late',
  async (method) => {
    for (const hasCompany of [false, true]) {
      const { owner, make, assign, produce } = rig()
      const worker = await owner()
      if (hasCompany) {
        make().run()
        await assign([TASK], [])
      }
      const hanging = vi.spyOn(worker.group, method).mockImplementation(silence)
      produce(5)

      expect(await worker.stop()).toBeLessThan(SHUTDOWN_MS + 1100)
      expect(hanging).toHaveBeenCalled()
      expect(worker.disks.opened).toEqual([])
    }
  },
)

test('a stop does not wait for a restore, and the late page never reaches the closed disk', async () => {
  const { owner, make, until, world } = rig()
  await (await owner()).stop()
  const worker = make()
  const release = holdReplies(worker.ledger, 'changes')
  worker.run()
  await until(release.isAsked)

  expect(await worker.stop()).toBeLessThan(100)
  release()
  await world.run(1000)
  expect(worker.disks.opened).toEqual([])
  expect(worker.warnings).not.toHaveBeenCalled()
})

test('last offsets that a rebalancing group refuses are sent again', async () => {
  const { owner, mirrored } = rig()
  const worker = await owner()
  expect(mirrored()).toBeUndefined()
  vi.spyOn(worker.group, 'mirror').mockResolvedValueOnce(false).mockResolvedValueOnce(false)

  await worker.stop()
  expect(mirrored()).toBe(5)
})
