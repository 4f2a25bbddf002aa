import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Decimal, decimalOf } from '../../src/formats/decimal.ts'
import { numberText } from './json-text.ts'

const digits = (maxLength) =>
  fc.string({ unit: fc.constantFrom(...'0000019958'), minLength: 1, maxLength, size: 'max' })
const amount = fc
  .tuple(fc.constantFrom('', '-', '+'), digits(15), digits(9))
  .map(([sign, whole, fraction]) => `${sign}${whole}.${fraction}`)

test('decimalOf makes what the library makes, property for property', async () => {
  const parts = ({ s, e, d }) => JSON.stringify([s, e, d])
  const isSame = (value) => parts(decimalOf(value)) === parts(new Decimal(value))
  const edges = [
    '10000000',
    '10000000.5',
    '9999999.9999999',
    '99999999.9999999',
    '1e13',
    '-0',
    'NaN',
    '-Infinity',
  ]
  expect(edges.filter((text) => !isSame(text) || !isSame(Number(text)))).toEqual([])
  await fc.assert(
    fc.property(fc.oneof(amount, numberText), (text) => isSame(text) && isSame(Number(text))),
    { seed: 1, numRuns: 20_000 },
  )
})
