import { expect, test, vi } from 'vitest'
import { defaultPressure } from '../../src/cli/pressure-settings.ts'
import { InputQueue } from '../../src/pressure/input-queue.ts'
import { QueueBudget } from '../../src/pressure/queue-budget.ts'

const MB = 2 ** 20
const batch = (size, records = 1) => ({ size, records }) as never

function queueOf(budget = new QueueBudget(Infinity, 0.8)) {
  const wake = vi.fn()
  const limits = { ...defaultPressure(), partitionBytes: 10 * MB, partitionRecords: 1000 }
  return Object.assign(new InputQueue(budget, limits, wake), { wakes: wake.mock.calls })
}

test('batches leave in the order in which they came', () => {
  const queue = queueOf()
  const batches = Array.from({ length: 300 }, (_, i) => batch(i))
  const taken = []
  for (const [i, each] of batches.entries()) {
    queue.push([each], 0)
    if (i % 3 === 0) taken.push(queue.shift().batch)
  }
  for (let each = queue.shift(); each; each = queue.shift()) taken.push(each.batch)
  expect(taken).toEqual(batches)
})

test.each([
  ['bytes', batch(0.999 * MB + 1000)],
  ['records', batch(1, 100)],
])('by %s, fetching pauses at 80% and resumes at 40%', (kind, tenth) => {
  const queue = queueOf()
  let tenths = 0
  for (; queue.hasRoom(); tenths++) queue.push([tenth], 0)
  expect(tenths).toBe(8)
  // The batch that is being read still counts.
  for (queue.shift(); queue.wakes.length === 0; tenths--) {
    expect(queue.hasRoom()).toBe(false)
    queue.shift()
  }
  // With their overhead, four tenths of the bytes are just above the mark.
  expect([tenths, queue.hasRoom()]).toEqual([kind === 'bytes' ? 3 : 4, true])
})

test('a record above every limit is admitted, alone', () => {
  const queue = queueOf(new QueueBudget(MB, 0.8))
  expect(queue.hasRoom()).toBe(true)
  queue.push([batch(50 * MB)], 0)
  expect([queue.shift().batch.size, queue.hasRoom()]).toEqual([50 * MB, false])
  expect([queue.shift(), queue.hasRoom()]).toEqual([undefined, true])
})

test('a record that has waited five minutes pauses its partition until it is read', () => {
  const queue = queueOf()
  queue.push([batch(1)], 1000)
  queue.push([batch(1)], 200_000)
  expect([queue.checkAge(300_999), queue.hasRoom()]).toEqual([false, true])
  expect([queue.checkAge(301_000), queue.hasRoom()]).toEqual([true, false])
  queue.shift()
  queue.shift()
  expect([queue.checkAge(301_000), queue.wakes.length]).toEqual([false, 1])
})

test("one queue's end wakes another that the budget refused", () => {
  const budget = new QueueBudget(1000, 0.8)
  const [holding, waiting] = [queueOf(budget), queueOf(budget)]
  holding.push([batch(1000)], 0)
  expect(waiting.hasRoom()).toBe(false)
  holding.close()
  expect([waiting.wakes.length, budget.used]).toEqual([1, 0])
})

test.each([
  ['held partitions', { isHeld: true }, {}],
  ['a backlog', {}, { isLevel: true }],
  ['a backlog', {}, { isHeld: true }],
])('256 full queues of %s keep to the budget, and leave room for other traffic', (_, full, other) => {
  const budget = new QueueBudget(16 * MB, 0.8)
  const queues = [...Array(256).fill(full), other].map((kind) => Object.assign(queueOf(budget), kind))
  for (const queue of queues.slice(0, -1)) while (queue.hasRoom()) queue.push([batch(MB / 4)], 0)
  expect(queues.filter((queue) => queue.hasRoom())).toEqual([queues.at(-1)])
  while (queues.at(-1).hasRoom()) queues.at(-1).push([batch(MB / 4)], 0)
  expect(budget.used).toBeGreaterThan(12.8 * MB)
  expect(budget.used).toBeLessThanOrEqual(16 * MB)
})

test('a burst on 256 partitions that had caught up stops at the allowance for live input', () => {
  const budget = new QueueBudget(16 * MB, 0.8)
  const queues = Array.from({ length: 256 }, () => Object.assign(queueOf(budget), { isLevel: true }))
  for (const queue of queues) while (queue.hasRoom()) queue.push([batch(MB)], 0)
  expect(Math.round(budget.used / MB)).toBe(28)
})
