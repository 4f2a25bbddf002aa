import { isDecimal } from './decimal.ts'
import { expected, Unencodable } from './unencodable.ts'

/** An integer as every format gives it: a `number` within ±(2^53 − 1), and a `bigint` beyond. */
export type Integer = number | bigint

/** The one form of `value`, so that equal integers are equal keys whichever format they came in. */
export function exactInteger(value: bigint): Integer {
  const double = Number(value)
  return Number.isSafeInteger(double) ? double : value
}

/** The integer that two halves spell. `high` carries the sign, if there is one. */
export function fromHalves(high: number, low: number): Integer {
  const double = high * 2 ** 32 + (low >>> 0)
  return Number.isSafeInteger(double) ? double : (BigInt(high) << 32n) + BigInt(low >>> 0)
}

/** `value`, for an encoder, if it is an integer that fits `bits` bits. */
export function fitInteger(value: unknown, bits: 32 | 64, signed = true): Integer {
  let integer = value
  if (isDecimal(value) && value.isInteger() && value.e < 20) integer = BigInt(value.toFixed())
  if (typeof integer === 'bigint') integer = exactInteger(integer)
  else if (!Number.isSafeInteger(integer)) throw expected('a safe integer or a bigint', value)
  const limit = bits === 32 ? (signed ? 2 ** 31 : 2 ** 32) : signed ? 2 ** 63 : 2 ** 64
  if ((integer as Integer) >= limit || (integer as Integer) < (signed ? -limit : 0)) {
    throw new Unencodable(`it does not fit ${signed ? 'a signed' : 'an unsigned'} integer of ${bits} bits`)
  }
  return integer as Integer
}
