import { expect } from 'vitest'
import { randomTopology } from './random-topology.ts'
import { resultsOf } from './run.ts'
import { sharesTime } from './shared-time.ts'

const VARIANTS = 3

/** Checks P4 for each seed, and gives the name of an operator for each time that it had results. */
export async function checkSeeds(from: number, count: number): Promise<string[]> {
  const used = []
  for (let seed = from; seed < from + count; seed++) {
    if (sharesTime(randomTopology(seed).topology)) continue
    const run = (variant) =>
      resultsOf(seed, variant).catch((cause) => {
        throw new Error(`seed ${seed}, variant ${variant}: ${cause.message}`, { cause })
      })
    const expected = await run(0)
    for (let variant = 1; variant <= VARIANTS; variant++) {
      expect(await run(variant), `seed ${seed}, variant ${variant}`).toEqual(expected)
    }
    for (const [name, results] of Object.entries(expected))
      if (results.length > 0) used.push(name.split('-')[0])
  }
  return used
}
