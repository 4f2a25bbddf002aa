import { expect, test, vi } from 'vitest'
import { Trouble } from '../../src/error.ts'
import { FakeDisk } from '../simulation/edges/disk.ts'
import { rig, silence } from './rig.ts'

test('a server that is away at the start is waited for, and named once', async () => {
  const { make, database, produce, until, committed } = rig()
  database.goDown(20_000)
  const worker = make().run()
  produce(5)

  await until(() => committed() === 5)
  expect(worker.warnings.mock.calls).toEqual([[{ code: 'POSTGRES_UNREACHABLE' }, expect.any(String)]])
})

test.each([
  ['is away', ({ database }) => database.goDown(60_000)],
  ['hangs', (_, { ledger }) => vi.spyOn(ledger, 'prepare').mockImplementation(silence)],
])('a stop while a server %s at the start ends the worker at once', async (_, spoil) => {
  const servers = rig()
  const worker = servers.make()
  spoil(servers, worker)
  worker.run()
  await servers.world.run(5000)

  expect(await worker.stop()).toBeLessThan(1)
  expect(worker.ended.error).toBeUndefined()
  expect([worker.process.timers.size, servers.coordinator.members.size]).toEqual([0, 0])
})

test('a task that starts behind commits its first batch early, and lets the next ones grow', async () => {
  const { make, world, produce, until, committed } = rig()
  world.weather.workMs = 0.2
  for (let i = 0; i < 200; i++) produce(100)
  make({ commitAgeMs: 60_000, batchBytes: 2 ** 30 }).run()

  await until(() => committed() > 0)
  const first = committed()
  await until(() => committed() > first)
  expect(first).toBeLessThan(6000)
  expect(committed()).toBeGreaterThan(17_000)
})

test('trouble with a table at the start is thrown, before the plan is touched', async () => {
  const { make, world, until, database } = rig()
  world.begin('table trouble', 60_000)
  const worker = make().run()

  await until(() => worker.ended !== undefined)
  expect([worker.ended.error.code, database.tasks.size]).toEqual(['GRANT_MISSING', 0])
})

test('with failFast, trouble that would be waited out ends the worker', async () => {
  const { owner, world, produce, until } = rig()
  const worker = await owner({ failFast: true })
  world.begin('table trouble', 60_000)
  produce(1)

  await until(() => worker.ended !== undefined, 1000)
  expect(worker.ended.error.code).toBe('GRANT_MISSING')
})

test('a failure during the shutdown is thrown, and is not waited for', async ({ onTestFinished }) => {
  const worker = await rig().owner()
  const failure = new Trouble('STATE_DISK', 'cannot close')
  const close = vi.spyOn(FakeDisk.prototype, 'close').mockRejectedValue(failure)
  onTestFinished(() => close.mockRestore())

  expect(await worker.stop()).toBeLessThan(100)
  expect(worker.ended.error).toBe(failure)
})
