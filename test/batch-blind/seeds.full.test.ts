import { test } from 'vitest'
import { checkSeeds } from './check.ts'

test.each([100, 200, 300])('results are batch-blind for a hundred seeds from %i', (from) =>
  checkSeeds(from, 100),
)
