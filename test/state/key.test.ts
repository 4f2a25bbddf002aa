import { inspect } from 'node:util'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Decimal } from '../../src/formats/decimal.ts'
import { keyBytes, keyText } from '../../src/state/key.ts'
import { textOf } from './runs.ts'

const bytesOf = (key) => textOf(keyBytes(1, keyText(key)))
const order = (a, b) => (a < b ? -1 : a > b ? 1 : 0)

const unit = fc.constantFrom(...'\0\x01\x02as\x7f\x80\u07ff\u0800\uffff', '\ud800', '\udc00')
const text = fc.string({ unit, maxLength: 4 })
const integer = fc.oneof(fc.bigInt(), fc.bigInt({ min: -1100n, max: 1100n }))
const bytes = fc.uint8Array({ max: 2, maxLength: 4 })

test.each([
  ['strings', text, order],
  ['long strings', text.map((end) => '\uffff'.repeat(400) + end), order],
  ['numbers', fc.oneof(fc.double({ noNaN: true }), fc.integer()), order],
  ['bigints', integer, order],
  ['dates', fc.date({ noInvalidDate: true }), order],
  ['bytes', bytes, Buffer.compare],
  ['pairs', fc.tuple(text, integer), (a, b) => order(a[0], b[0]) || order(a[1], b[1])],
])('%s keep their order as bytes', async (_, arbitrary, compare) => {
  const keys = (await fc.sample<unknown>(arbitrary, { seed: 1, numRuns: 1000 })).sort(compare as never)
  const steps = (compare) => keys.slice(1).map((key, i) => compare(keys[i], key))
  expect(steps((a, b) => order(bytesOf(a), bytesOf(b)))).toEqual(steps(compare))
})

test('keys have the same bytes only if they are the same', async () => {
  const scalar = fc.constantFrom(
    null,
    true,
    false,
    0,
    1,
    Number.NaN,
    0n,
    1n,
    new Date(1),
    new Decimal(1),
    '1',
    't',
    '-',
  )
  const { key } = fc.letrec((tie) => ({
    key: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(scalar, text, bytes),
      fc.array(tie('key'), { maxLength: 3 }),
      fc.dictionary(text, tie('key'), { maxKeys: 2, noNullPrototype: true }),
    ),
  }))
  const shown = new Map()
  for (const each of await fc.sample(key, { seed: 2, numRuns: 5000 }))
    shown.set(inspect(each, { depth: null, sorted: true }), bytesOf(each))
  expect(shown.size).toBeGreaterThan(2000)
  expect(new Set(shown.values()).size).toBe(shown.size)
})

test.each([
  [0, -0],
  [
    { a: 1, b: 2 },
    { b: 2, a: 1, c: undefined },
  ],
  [Buffer.of(1), Uint8Array.of(1)],
  [new Decimal('1.50'), new Decimal('1.5')],
])('%o and %o are one key', (a, b) => expect(bytesOf(a)).toBe(bytesOf(b)))

test.each([[new Map()], [Symbol('key')], [[() => 1]], [new URL('a:b')]])('%o is refused as a key', (key) => {
  expect(() => keyText(key)).toThrow(expect.objectContaining({ code: 'KEY_UNSUPPORTED' }))
})

test('a hole in an array counts as a part of the key', () => {
  expect(bytesOf(Object.assign([], { 1: 'a' }))).not.toBe(bytesOf(['a']))
})
