import { expect, test, vi } from 'vitest'
import { Crowded } from '../../src/engine/ports/ledger.ts'
import { rig } from './rig.ts'

function statesOf({ process }) {
  const { calls } = vi.spyOn(process.logger, 'info').mock
  return () => calls.flatMap(([{ state, bottleneck }]) => (state ? `${state}: ${bottleneck}` : []))
}

test('256 tasks wait behind one probe while the sink is down, and then return within the retry budget', async () => {
  const { owner, produce, database, world, until, committed } = rig(256)
  const worker = await owner()
  await until(() => worker.disks.opened.length === 256 && worker.reads(255))
  const states = statesOf(worker)
  const partitions = [...Array(256).keys()]
  database.goDown(60_000)
  for (const partition of partitions) produce(5, partition)
  await world.run(5000)

  const probe = vi.spyOn(worker.ledger, 'probe')
  const settledAt = []
  const settle = worker.ledger.settledRow.bind(worker.ledger)
  vi.spyOn(worker.ledger, 'settledRow').mockImplementation(
    (task) => settledAt.push(world.timeline.now) && settle(task),
  )
  const row = vi.spyOn(worker.ledger, 'row')
  await world.run(50_000)
  expect(row).not.toHaveBeenCalled()
  expect(probe.mock.calls.length).toBeGreaterThan(40)
  expect(probe.mock.calls.length).toBeLessThanOrEqual(100)

  await until(() => partitions.every((partition) => committed(partition) >= 5) && states().length === 3)
  expect(settledAt.at(-1) - settledAt[0]).toBeGreaterThan(((256 - 50) / 50) * 1000 - 100)
  expect(states()).toEqual(['paused: sink', 'recovering: sink', 'healthy: source'])
})

test('a server with no connection to spare slows the worker, until it has been calm for a while', async () => {
  const { owner, produce, until, committed } = rig()
  const worker = await owner()
  vi.spyOn(worker.ledger, 'commit').mockRejectedValueOnce(new Crowded('POSTGRES_UNREACHABLE', 'too many'))
  produce(1)
  await until(() => worker.worker.condition.state === 'slowed')
  expect(worker.worker.condition.cause).toMatch(/connections/)
  await until(() => committed() === 6 && worker.worker.condition.state === 'healthy')
})

test('a paused task is handed to a new owner, which keeps the pause', async () => {
  const { owner, make, assign, produce, database, world, until, committed } = rig()
  const first = await owner()
  database.holds = [{ kind: 'pause', topic: 'orders', partition: null }]
  await until(() => !first.reads())
  produce(1)
  const second = make().run()
  await assign([], ['1-0'])
  await until(() => first.disks.opened.length === 0)
  await world.run(60_000)
  expect([committed(), second.worker.condition.state]).toEqual([5, 'paused'])

  database.holds = []
  await until(() => committed() === 6)
})
