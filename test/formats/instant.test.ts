import * as fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { Instant, isInstant } from '../../src/formats/instant.ts'

test('any instant survives its text and its count, and agrees with Date', async () => {
  const limit = 8_640_000_000_000_000_000n
  const counts = fc.oneof(fc.bigInt(-limit, limit), fc.bigInt(-(2n ** 56n), 2n ** 56n))
  await fc.assert(
    fc.property(counts, (count) => {
      const instant = Instant.fromEpochMicros(count)
      expect(Instant.parse(String(instant)).epochMicros).toBe(count)
      expect(Date.parse(String(instant))).toBe(instant.epochMs)
      if (Number.isSafeInteger(Number(count))) expect(Instant.fromEpochMicros(Number(count))).toEqual(instant)
    }),
    { seed: 1, numRuns: 1000 },
  )
})

test.each([
  ['2024-03-01T17:00:35.123897+07:00', undefined, '2024-03-01T10:00:35.123897Z'],
  ['2024-03-01 10:00:35.123897000+00', 'Asia/Tokyo', '2024-03-01T10:00:35.123897Z'],
  ['0050-02-28T00:00Z', undefined, '0050-02-28T00:00:00.000000Z'],
  ['2024-03-31T01:59:59', 'Europe/Berlin', '2024-03-31T00:59:59.000000Z'],
  ['2024-03-31T03:00:00', 'Europe/Berlin', '2024-03-31T01:00:00.000000Z'],
  ['2024-07-01T00:00:00.5', 'America/St_Johns', '2024-07-01T02:30:00.500000Z'],
])('%s in %s is %s', (text, zone, utc) => {
  expect(String(Instant.parse(text, zone))).toBe(utc)
})

test.each([
  ['2024-03-01T10:00:35', undefined, 'declare its zone'],
  ['2024-03-31T02:30:00', 'Europe/Berlin', 'skipped or repeated'],
  ['2024-10-27T02:30:00', 'Europe/Berlin', 'skipped or repeated'],
  ['2024-03-01T10:00:35', 'Berlin', 'no time zone'],
  ['2023-02-29T00:00:00Z', undefined, 'no such day'],
  ['2016-12-31T23:59:60Z', undefined, 'no such time'],
  ['2024-03-01T10:00:35.1234567Z', undefined, 'finer than a microsecond'],
  ['2024-03-01T10:00:35+25:00', undefined, 'offset'],
  ['yesterday', 'UTC', 'not ISO 8601'],
])('%s in %s is refused: %s', (text, zone, cause) => {
  expect(() => Instant.parse(text, zone)).toThrow(cause)
})

test('instants a microsecond apart compare as such', () => {
  const [a, b] = [new Instant(4e15, 1), new Instant(4e15, 2)]
  expect([a < b, b < a, a.equals(b), Instant.compare(a, b)]).toEqual([true, false, false, -1])
})

test('an instant from another copy of the package is one, and a lookalike is not', async () => {
  vi.resetModules()
  const copy = await import('../../src/formats/instant.ts')
  expect(copy.Instant).not.toBe(Instant)
  expect(new copy.Instant(1) instanceof Instant).toBe(true)
  expect(isInstant({ epochMs: 1, micros: 0 })).toBe(false)
})
