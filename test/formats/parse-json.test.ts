import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Decimal } from '../../src/formats/decimal.ts'
import { exactNumber } from '../../src/formats/exact-number.ts'
import { parseJson } from '../../src/formats/parse-json.ts'
import { decode } from './decode.ts'
import { jsonText, numberText } from './json-text.ts'

const parse = (text) => decode({ decode: parseJson }, text)

test.each([
  ['9007199254740991', 9007199254740991],
  ['-9007199254740991', -9007199254740991],
  ['9007199254740992', 9007199254740992n],
  ['-9007199254740993', -9007199254740993n],
  ['100000000000000000000', 10n ** 20n],
  ['-0', -0],
  ['1.50', 1.5],
  ['1.500000000000000000000', 1.5],
  ['0.30000000000000004', 0.1 + 0.2],
  ['1e21', 1e21],
  ['5e-324', 5e-324],
  ['0e400', 0],
  ['0.10000000000000001', new Decimal('0.10000000000000001')],
  ['9007199254740993.0', new Decimal('9007199254740993')],
  ['1e400', new Decimal('1e400')],
  ['-1E-400', new Decimal('-1e-400')],
  ['4e-324', new Decimal('4e-324')],
])('%s is exact at every position', (source, expected) => {
  expect(parse(source)).toStrictEqual(expected)
  for (const gap of [...Array(17).keys(), 1000]) {
    expect(parse(`{"a":[${' '.repeat(gap)}${source}]}`)).toStrictEqual({ a: [expected] })
  }
})

test('a number keeps its value, and is a double wherever one prints as that value', async () => {
  const property = fc.property(numberText, (source) => {
    const value = parse(source)
    expect(new Decimal(String(value)).equals(source)).toBe(true)
    const fits = /[.e]/i.test(source) ? new Decimal(source).equals(+source) : Number.isSafeInteger(+source)
    expect(typeof value === 'number').toBe(fits)
  })
  await fc.assert(property, { seed: 1, numRuns: 5000 })
})

test('the scan misses no number that examining each one finds', async () => {
  const revive = (_key, value, context) => (typeof value === 'number' ? exactNumber(context.source) : value)
  const property = fc.property(jsonText, (text) => {
    expect(parse(text)).toStrictEqual(JSON.parse(text, revive))
  })
  await fc.assert(property, { seed: 2, numRuns: 3000 })
})

test('__proto__ is an own property', () => {
  const value = parse('{"__proto__":{"id":9007199254740993}}')
  expect(Object.entries(value)).toEqual([['__proto__', { id: 9007199254740993n }]])
  expect(Object.getPrototypeOf(value)).toBe(Object.prototype)
})

test('nesting, digits and exponents have limits', () => {
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth)
  expect(JSON.stringify(parse(nested(256)))).toBe(nested(256))
  expect(parse('9'.repeat(1000))).toBe(10n ** 1000n - 1n)
  expect(parse('1e-1000')).toStrictEqual(new Decimal('1e-1000'))
  for (const text of [
    nested(257),
    nested(200_000),
    '9'.repeat(1001),
    '1e1001',
    '[1e-99999999999999999999]',
  ]) {
    expect(() => parse(text)).toThrow(expect.objectContaining({ code: 'JSON_LIMIT' }))
  }
})
