import { expect, test, vi } from 'vitest'
import { Chores } from '../../src/engine/chores.ts'
import { rig, silence } from './rig.ts'

test('a chore that hangs or throws holds up no other, and one that throws is tried again', async () => {
  const { make, world } = rig()
  const failed = vi.fn()
  const chores = new Chores(make().process.clock, failed)
  const [hanging, sound] = [vi.fn(silence), vi.fn()]
  chores.every(100, hanging)
  chores.every(100, () => Promise.reject(new Error('broken')))
  chores.every(100, sound)

  await world.run(350)
  expect([hanging, failed, sound].map(({ mock }) => mock.calls.length)).toEqual([1, 3, 3])
})

test('a chore that is running at the stop neither runs again nor sets a timer', async () => {
  const { make, world } = rig()
  const { clock, timers } = make().process
  const chores = new Chores(clock, vi.fn())
  const chore = vi.fn(() => world.timeline.sleep(50))
  chores.every(100, chore)
  await world.run(120)

  chores.stop()
  await world.run(60)
  expect([chore.mock.calls.length, timers.size]).toEqual([1, 0])
})

test('a chore that fails after the stop, as its server is closed, is no trouble', async () => {
  const { make, world } = rig()
  const failed = vi.fn()
  const chores = new Chores(make().process.clock, failed)
  const chore = vi.fn(() => world.timeline.sleep(50).then(() => Promise.reject(new Error('closed'))))
  chores.every(100, chore)
  await world.run(120)

  chores.stop()
  await world.run(60)
  expect([chore.mock.calls.length, failed.mock.calls]).toEqual([1, []])
})
