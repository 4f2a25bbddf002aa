import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Decimal } from '../../src/formats/decimal.ts'
import { readUnscaled, writeUnscaled } from '../../src/formats/unscaled.ts'

test('any decimal survives its unscaled bytes, which are as few as hold it', async () => {
  const integers = fc.tuple(fc.nat(500), fc.bigInt(-3n, 3n), fc.constantFrom(1n, -1n))
  await fc.assert(
    fc.property(integers, fc.nat(30), ([bits, near, sign], scale) => {
      const integer = sign * 2n ** BigInt(bits % 7 === 0 ? bits : bits % 70) + near
      const decimal = new Decimal(`${integer}e-${scale}`)
      const bytes = writeUnscaled(decimal, scale)
      expect(BigInt.asIntN(8 * bytes.length, BigInt(`0x${bytes.toString('hex')}`))).toBe(integer)
      if (bytes.length > 1) expect(BigInt.asIntN(8 * bytes.length - 8, integer)).not.toBe(integer)
      expect(readUnscaled(bytes, 0, bytes.length, scale)).toEqual(decimal)
      expect(readUnscaled(writeUnscaled(decimal, scale, undefined, 70), 0, 70, scale)).toEqual(decimal)
    }),
    { seed: 1, numRuns: 1000 },
  )
})
