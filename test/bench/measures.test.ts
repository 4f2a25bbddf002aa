import { expect, test } from 'vitest'
import { steady } from '../../bench/drain.ts'
import { longestStall } from '../../bench/scenarios/moves.ts'
import { percentile } from '../../bench/statistics.ts'

/** A job at 100,000 records a second on one core, whose commits are seen at the given seconds. */
function commitsAt(seconds: number[]) {
  return seconds.map((s) => ({
    at: s * 1000,
    records: s * 100_000,
    program: s * 1000,
    postgres: s * 100,
    kafka: 0,
  }))
}

test('the steady rate leaves out a slow start and a last commit that waited for its timer', () => {
  const readings = commitsAt([3, 6, 9, 12, 15, 18])
  readings[0]!.records = 1000
  readings[5]!.records = 1_500_001
  const { rate, program, postgres } = steady(readings)
  expect(rate).toBeCloseTo(100_000)
  expect(program).toBeCloseTo(10)
  expect(postgres).toBeCloseTo(1)
})

test('a commit that becomes visible in pieces gives the same rate to within 1%', () => {
  const pieces = commitsAt([6, 9, 12, 15, 18]).flatMap((commit) =>
    [3, 2, 1, 0].map((left) => ({
      ...commit,
      at: commit.at - left * 50,
      records: commit.records - left * 75_000,
    })),
  )
  expect(Math.abs(steady(pieces).rate / 100_000 - 1)).toBeLessThan(0.01)
})

test('a run with too few commits has no steady rate', () => {
  expect(steady(commitsAt([3, 6])).rate).toBeNaN()
})

test('a stall is that of the worst partition, also one that has not ended', () => {
  const steps = [
    { at: 0, positions: [1, 1] },
    { at: 100, positions: [2, 1] },
    { at: 200, positions: [3, 1] },
    { at: 300, positions: [4, 2] },
    { at: 400, positions: [5, 2] },
  ]
  expect(longestStall(steps, 0, 400)).toBe(300)
  expect(longestStall(steps, 0, 1000)).toBe(700)
})

test('percentiles are by nearest rank', () => {
  const values = Array.from({ length: 200 }, (_, i) => 200 - i)
  expect([percentile(values, 50), percentile(values, 99)]).toEqual([100, 198])
})
