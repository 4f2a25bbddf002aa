import { expect, test } from 'vitest'
import { brokenBounds } from './samples.ts'

const LEVEL = { records: 0, oldestWorker: 120, largestWorker: 130, ownTables: 10 }
const run = (at: (minute: number) => object) =>
  Array.from({ length: 20 }, (_, minute) => ({ ...LEVEL, ...at(minute) }))

test('sizes that rise and fall within a range are bounded', () => {
  expect(brokenBounds(run((minute) => ({ ownTables: 5 + 4 * (minute % 4) })))).toEqual([])
})

test.each([
  [/tables/, (minute) => ({ ownTables: 3 * minute })],
  [/oldest worker/, (minute) => ({ oldestWorker: 100 + 10 * minute })],
  [/a worker/, (minute) => ({ largestWorker: minute === 3 ? 450 : 130 })],
])('growth fails the soak: %s', (named, at) => {
  expect(brokenBounds(run(at))).toEqual([expect.stringMatching(named)])
})
