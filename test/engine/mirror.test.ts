import { expect, test, vi } from 'vitest'
import { Mirror } from '../../src/engine/mirror.ts'
import { rig } from './rig.ts'

const rowAt = (offset) => ({ task: '1-2', positions: { orders: { offset } } })
const sentOffsets = (group) => group.mirror.mock.calls.map(([[{ offset }]]) => offset)

test('an offset that is noted while an older one is on its way is sent after it', async () => {
  const reply = Promise.withResolvers()
  const group = { mirror: vi.fn().mockReturnValueOnce(reply.promise).mockResolvedValue(true) }
  const mirror = new Mirror(group)
  mirror.note(rowAt(1))
  void mirror.send()
  await vi.waitUntil(() => group.mirror.mock.calls.length === 1)
  mirror.note(rowAt(2))
  const second = mirror.send()
  await new Promise(setImmediate)
  expect(sentOffsets(group)).toEqual([1])

  reply.resolve(true)
  await second
  await mirror.send()
  expect(sentOffsets(group)).toEqual([1, 2])
})

test('a send that throws does not spoil the next', async () => {
  const group = { mirror: vi.fn().mockRejectedValueOnce(new Error('broken')).mockResolvedValue(true) }
  const mirror = new Mirror(group)
  mirror.note(rowAt(1))

  await expect(mirror.send()).rejects.toThrow('broken')
  expect(await mirror.send()).toBe(true)
  expect(sentOffsets(group)).toEqual([1, 1])
})

test("an earlier owner's offset that lands last is replaced, though no more input comes", async () => {
  const { owner, until, mirrored, coordinator } = rig()
  await owner()
  await until(() => mirrored() === 5)
  coordinator.mirrored.set('orders/0', 2)

  await until(() => mirrored() === 5)
})
