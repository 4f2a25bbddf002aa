import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { bytes } from '../../src/formats/bytes.ts'
import { Decimal } from '../../src/formats/decimal.ts'
import { Instant } from '../../src/formats/instant.ts'
import { int32, int64 } from '../../src/formats/integers.ts'
import { json } from '../../src/formats/json.ts'
import { nullable } from '../../src/formats/nullable.ts'
import { text } from '../../src/formats/text.ts'
import { decode } from './decode.ts'

const encode = (format, value) => format.encoder({ topic: 't', part: 'value' })(value)

test('json gives the same text with and without an exact value beside it', async () => {
  await fc.assert(
    fc.property(fc.jsonValue({ stringUnit: 'binary' }), (value) => {
      const alone = encode(json(), [value])
      expect(JSON.parse(alone)).toEqual([value])
      expect(encode(json(), [value, 1n])).toBe(`${alone.slice(0, -1)},1]`)
    }),
    { seed: 1, numRuns: 300 },
  )
})

test('json writes exact values', () => {
  const value = {
    a: 2n ** 63n,
    b: new Decimal('0.10000000000000001'),
    c: new Instant(0, 1),
    d: -0,
    e: '\ud83d',
  }
  expect(encode(nullable(json()), { ...value, absent: undefined })).toBe(
    '{"a":9223372036854775808,"b":0.10000000000000001,"c":"1970-01-01T00:00:00.000001Z","d":-0,"e":"\\ud83d"}',
  )
})

const circular = {}
circular.self = circular

test.each([
  [json(), { a: [1, Number.NaN] }, /at a\.1: .* NaN/],
  [json(), { a: new Map([[1, 2]]) }, /Map/],
  [json(), [undefined], /undefined/],
  [json(), undefined, /undefined/],
  [json(), { a: () => 1 }, /function/],
  [json(), { a: Buffer.from('a') }, /Uint8Array/],
  [json(), { a: new Date(Number.NaN) }, /invalid Date/],
  [json(), { a: new Decimal(1).div(0) }, /Infinity/],
  [json(), circular, /circular/],
  [text(), 'a\ud83d', /surrogate/],
  [text(), 1, /string is needed/],
  [bytes(), 'a', /Buffer/],
  [int32(), 2 ** 31, /32 bits/],
  [int64(), 2n ** 63n, /64 bits/],
  [int64(), 2 ** 53, /safe integer/],
])('encoder %# refuses what it would change', (format, value, message) => {
  expect(() => encode(format, value)).toThrow(message)
})

test.each([
  [int32(), -2, 'fffffffe'],
  [int64(), 258, '0000000000000102'],
  [int64(), -(2 ** 53 - 1), 'ffe0000000000001'],
  [int64(), 2n ** 53n + 1n, '0020000000000001'],
  [int64(), -(2n ** 63n), '8000000000000000'],
  [text(), 'é', 'c3a9'],
  [bytes(), Buffer.of(0, 255), '00ff'],
])('format %# has these bytes', (format, value, hex) => {
  expect(Buffer.from(encode(format, value)).toString('hex')).toBe(hex)
  expect(decode(format, Buffer.from(hex, 'hex'))).toEqual(value)
})

test('an integer of another width is refused', () => {
  expect(() => decode(int64(), Buffer.alloc(4))).toThrow('has 4 bytes')
})
