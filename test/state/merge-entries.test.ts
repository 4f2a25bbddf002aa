import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { MergedRuns, mergeEntries } from '../../src/state/merge-entries.ts'
import { bytesText, pairsOf, runOf, sorted, spanOf, textOf } from './runs.ts'

const run = fc.array(fc.tuple(bytesText, bytesText), { maxLength: 12 }).map((pairs) => sorted(new Map(pairs)))
const runs = fc.array(run, { maxLength: 9 })

test('a merge gives each key once, in order, with its newest value', async () => {
  const property = fc.property(runs, (runs) => {
    expect(pairsOf(mergeEntries(runs.map(runOf)))).toEqual(sorted(new Map(runs.flat())))
  })
  await fc.assert(property, { seed: 1, numRuns: 150 })
})

test("a key's values are folded in the order of their runs", async () => {
  const property = fc.property(runs, (runs) => {
    const visited = []
    const merged = new MergedRuns(runs.map(runOf), (earlier, later) =>
      spanOf(`${textOf(earlier)}+${textOf(later)}`),
    )
    while (merged.next()) visited.push([textOf(merged.key), textOf(merged.value)])
    const groups = sorted(Map.groupBy(runs.flat(), ([key]) => key))
    expect(visited).toEqual(groups.map(([key, pairs]) => [key, pairs.map(([, value]) => value).join('+')]))
  })
  await fc.assert(property, { seed: 2, numRuns: 150 })
})
