import { deepStrictEqual } from 'node:assert'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Decimal } from '../../src/formats/decimal.ts'
import { Instant } from '../../src/formats/instant.ts'
import { keyBytes, keyText, textOfBytes } from '../../src/state/key.ts'
import {
  afterPrefix,
  keyOf,
  keyPart,
  readKeyPart,
  readTimePart,
  TIME_PART_LENGTH,
  timePart,
} from '../../src/state/key-parts.ts'

const text = fc.string({
  unit: fc.constantFrom(...'\0\x01\x02a\n\x7f\x80\u07ff\u0800\uffff', '\ud800', '\udc00'),
  maxLength: 4,
})
const number = fc.oneof(fc.double(), fc.integer()).map((value) => value + 0)
const { key } = fc.letrec((tie) => ({
  key: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(
      text,
      number,
      fc.bigInt(),
      fc.bigInt(-101n, 101n),
      fc.constantFrom(null, true, false),
      fc.uint8Array({ maxLength: 4 }).map((bytes) => Buffer.from(bytes)),
      fc.date({ noInvalidDate: true }),
      number.map((each) => new Decimal(each)),
      fc
        .tuple(fc.date({ noInvalidDate: true }), fc.nat(999))
        .map(([date, micros]) => new Instant(+date, micros)),
    ),
    fc.array(tie('key'), { maxLength: 3 }),
    fc.dictionary(fc.oneof(text, fc.constant('__proto__')), tie('key'), {
      maxKeys: 3,
      noNullPrototype: true,
    }),
  ),
}))

test('a key is read back from its text, and from its part among others', async () => {
  const property = fc.property(key, text, text, (key, before, after) => {
    deepStrictEqual(keyOf(textOfBytes(keyBytes(1, keyText(key)))), key)
    const start = before + keyPart(key)
    deepStrictEqual(readKeyPart(start + after, before.length), { key, end: start.length })
  })
  await fc.assert(property, { seed: 1, numRuns: 1000 })
})

test('parts of text sort as the text does, whatever follows', async () => {
  const property = fc.property(text, text, text, text, (a, b, afterA, afterB) => {
    fc.pre(a < b)
    expect(keyPart(a) + afterA < keyPart(b) + afterB).toBe(true)
  })
  await fc.assert(property, { seed: 2, numRuns: 500 })
})

test('instants sort by time', () => {
  const parts = [
    [-1, 999],
    [0, 9],
    [0, 10],
    [1, 0],
  ].map(([ms, micros]) => keyPart(new Instant(ms, micros)))
  expect([...new Set(parts)].sort()).toEqual(parts)
})

test('stored keys keep their bytes', () => {
  expect([1.5, -2, 12n, ['a\0', true], { b: null }].map(keyText)).toEqual([
    '\0n\xbf\xf8\0\0\0\0\0\0',
    '\0n\x3f\xff\xff\xff\xff\xff\xff\xff',
    '\0i\xc0\0\0\0\0\0\0\x0012',
    '\0asa\0\x02\0\x01t\0',
    '\0oasb\0\x01-\0',
  ])
})

test('time parts are ASCII of one width, keep their order and are read back', async () => {
  const time = fc.oneof(fc.maxSafeInteger(), fc.integer())
  const property = fc.property(time, time, (a, b) => {
    const part = timePart(a)
    expect([part.length, Buffer.byteLength(part)]).toEqual([TIME_PART_LENGTH, TIME_PART_LENGTH])
    expect(readTimePart(`k${part}`, 1)).toBe(a)
    expect(part < timePart(b)).toBe(a < b)
    expect(timePart(-Infinity) < part && part < timePart(a + 1) && part < timePart(Infinity)).toBe(true)
  })
  await fc.assert(property, { seed: 3, numRuns: 1000 })
  for (const time of [Number.NaN, 0.5]) expect(() => timePart(time)).toThrow('whole epoch milliseconds')
})

test('the range of a prefix has just the keys that start with it', async () => {
  const property = fc.property(text, text, fc.nat(4), (prefix, rest, shared) => {
    const key = prefix.slice(0, shared) + rest
    const end = afterPrefix(prefix)
    expect(key >= prefix && (end === undefined || key < end)).toBe(key.startsWith(prefix))
  })
  await fc.assert(property, { seed: 4, numRuns: 1000 })
})
