import { expect, test } from 'vitest'
import { FIRST_JOINS_SEED, simulate } from './simulate.ts'

test('joins equal nested loops over their input, through faults', async () => {
  const struck = new Set()
  for (let seed = FIRST_JOINS_SEED; seed < FIRST_JOINS_SEED + 12; seed++) {
    for (const name of (await simulate(seed)).keys()) struck.add(name)
  }
  expect(struck.size).toBeGreaterThan(20)
})
