import { expect, test } from 'vitest'
import { Retries } from '../../src/pressure/retries.ts'

const retriesOf = () => new Retries({ retryBudget: 10, sinkFailures: 3 })

test('retries beyond the budget take turns at its rate, and it fills again', () => {
  const retries = retriesOf()
  const waits = (now) => Array.from({ length: 13 }, () => Math.round(retries.draw(now)))
  for (const now of [0, 60_000]) expect(waits(now)).toEqual([...Array(10).fill(0), 100, 200, 300])
})

test('an error that ends 256 tasks is one failure', () => {
  const retries = retriesOf()
  const downs = [1, 2, 3].map((error) => {
    for (let task = 0; task < 256; task++) retries.unreachable(error)
    return retries.isSinkDown
  })
  retries.reached()
  expect([...downs, retries.isSinkDown]).toEqual([false, false, true, false])
})

test('backoff doubles up to a cap, has jitter, and is slower under strain', () => {
  const retries = retriesOf()
  expect([1, 2, 3, 2000].map((failures) => retries.backoffMs(failures, 1))).toEqual([50, 100, 200, 1000])
  expect(retries.backoffMs(3, 0)).toBe(100)
  retries.isStrained = true
  expect(retries.backoffMs(3, 0)).toBe(400)
})
