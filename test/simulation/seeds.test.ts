import { expect, test } from 'vitest'
import { simulate } from './simulate.ts'
import { FAULTS, SITUATIONS } from './world/faults.ts'

const SEEDS = 400
/** A fault that few seeds meet is one change away from being met by none. */
const LEAST_SEEDS_PER_FAULT = 5

test(`${SEEDS} seeds keep every promise, and every fault strikes unfinished work`, {
  timeout: 180_000,
}, async () => {
  const tallies = []
  for (let seed = 1; seed <= SEEDS; seed++) tallies.push(await simulate(seed))

  const isRare = (name) => tallies.filter((tally) => tally.has(name)).length < LEAST_SEEDS_PER_FAULT
  expect([...FAULTS, ...SITUATIONS].filter(isRare)).toEqual([])
})

test('a seed replays event for event, whatever ran before it', async () => {
  const traceOf = async (seed) => {
    const lines = []
    await simulate(seed, (line) => lines.push(line))
    return lines.join('\n')
  }
  const seeds = [1, 2, 3, 4, 5, 6, 7, 8]
  const first = new Map()
  for (const seed of seeds) first.set(seed, await traceOf(seed))

  expect(new Set(first.values()).size).toBe(seeds.length)
  for (const seed of seeds.toReversed()) expect(await traceOf(seed)).toBe(first.get(seed))
})
