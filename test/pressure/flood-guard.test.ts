import { expect, test } from 'vitest'
import { FloodGuard } from '../../src/pressure/flood-guard.ts'

/** The offset of the first batch that is refused. Record `n` is at offset `n * spacing`. */
function firstRefused(isDead, { size = 10, total = 2000, spacing = 1, earlier = undefined } = {}) {
  const guard = new FloodGuard({ floodShare: 0.5, floodCount: 100 })
  for (let from = 0; from < total; from += size) {
    const stretch = { from: from * spacing, to: (from + size) * spacing, records: size }
    const dead = Array.from({ length: size }, (_, index) => index).filter((index) => isDead(from + index))
    if (guard.refuses(stretch, dead, earlier)) return from
    guard.committed(stretch, dead, earlier)
  }
  return undefined
}

test.each([
  ['a short input that is all bad', () => true, { size: 7, total: 49 }, undefined],
  ['a third that is bad', (n) => n % 3 === 0, {}, undefined],
  ['the fiftieth bad record in a row', () => true, { size: 1 }, 49],
  ['two thirds that are bad', (n) => n % 3 > 0, {}, 70],
  ['a flood at the end of a large batch', (n) => n >= 1950, { size: 2000 }, 0],
  ['a flood in a compacted topic', () => true, { spacing: 1000 }, 40],
  ['the same flood after a restart', () => true, { earlier: { offset: 50, isWaived: false } }, 0],
  [
    'mended code after a restart',
    (n) => n % 10 === 0,
    { earlier: { offset: 50, isWaived: false } },
    undefined,
  ],
  ['a flood that is waived', () => true, { earlier: { offset: 10, isWaived: true } }, undefined],
  ['the next one after it', (n) => n < 500 || n >= 1000, { earlier: { offset: 10, isWaived: true } }, 1040],
])('%s', (_, isDead, options, refused) => {
  expect(firstRefused(isDead, options)).toBe(refused)
})
