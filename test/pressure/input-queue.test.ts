import { expect, test, vi } from 'vitest'
import { InputQueue, QueueBudget } from '../../src/pressure/input-queue.ts'

const batch = (size, records = 1) => ({ size, records }) as never

test('batches leave in the order in which they came', () => {
  const queue = new InputQueue(new QueueBudget(Infinity), () => {})
  const batches = Array.from({ length: 300 }, (_, i) => batch(i))
  const taken = []
  for (const [i, each] of batches.entries()) {
    queue.push(each)
    if (i % 3 === 0) taken.push(queue.shift())
  }
  for (let each = queue.shift(); each; each = queue.shift()) taken.push(each)
  expect(taken).toEqual(batches)
})

test.each([
  ['bytes', batch(2 ** 21)],
  ['records', batch(1, 100_000)],
])('a queue that is full of %s wakes its reader once there is room', (_, large) => {
  const wake = vi.fn()
  const queue = new InputQueue(new QueueBudget(Infinity), wake)
  for (const each of [batch(1), large]) queue.push(each)
  queue.shift()
  expect([queue.hasRoom(), wake.mock.calls.length]).toEqual([false, 0])
  queue.shift()
  expect([queue.hasRoom(), wake.mock.calls.length]).toEqual([true, 1])
})

test.each(['shift', 'close'])("one queue's %s wakes another that the budget refused", (free) => {
  const budget = new QueueBudget(1000)
  const wake = vi.fn()
  const [holding, waiting] = [new InputQueue(budget, () => {}), new InputQueue(budget, wake)]
  holding.push(batch(1000))
  expect(waiting.hasRoom()).toBe(false)
  holding[free]()
  expect([waiting.hasRoom(), wake.mock.calls.length]).toEqual([true, 1])
})
