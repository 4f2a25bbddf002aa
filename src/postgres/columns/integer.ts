import { isDecimal } from '../../formats/decimal.ts'
import type { ColumnType } from './column-type.ts'
import { Refusal, wrongKind } from './refusal.ts'
import { int64Wire } from './wire.ts'

const WIRE = int64Wire('int8', 20)
const DIGITS = /^[+-]?\d+$/
/** Past every integer type, and small enough that converting a value below it is cheap. */
const FAR_OUT = 1e19

/** The one cell of an integer: a number where that is exact, else a bigint. */
export function integerCell(value: bigint): number | bigint {
  const number = Number(value)
  return Number.isSafeInteger(number) ? number : value
}

/** `smallint`, `integer` and `bigint`. */
export function integerType(bits: 16 | 32 | 64): ColumnType {
  const limit = 2 ** (bits - 1)
  const bigLimit = BigInt(limit)
  const outOfRange = new Refusal(`it is outside the range ${-bigLimit} to ${bigLimit - 1n}`)
  const fraction = new Refusal('it has a fraction; round it first')

  function fromNumber(value: number): number {
    // Adding zero turns -0 into 0.
    if (Number.isSafeInteger(value) && value >= -limit && value < limit) return value + 0
    if (!Number.isFinite(value)) throw wrongKind(value, 'an integer')
    if (!Number.isInteger(value)) throw fraction
    if (Math.abs(value) > limit || bits < 64) throw outOfRange
    throw new Refusal('it is a number beyond 2^53, which may have been rounded already; use a bigint')
  }

  function fromBigint(value: bigint): number | bigint {
    if (value < -bigLimit || value >= bigLimit) throw outOfRange
    return integerCell(value)
  }

  function check(value: unknown): number | bigint {
    if (typeof value === 'number') return fromNumber(value)
    if (typeof value === 'bigint') return fromBigint(value)
    if (typeof value === 'string') {
      if (!DIGITS.test(value)) throw new Refusal('the text is not an integer in decimal digits')
      const number = Number(value)
      if (Number.isSafeInteger(number)) return fromNumber(number)
      if (Math.abs(number) > FAR_OUT) throw outOfRange
      return fromBigint(BigInt(value))
    }
    if (!isDecimal(value) || !value.isFinite()) throw wrongKind(value, 'an integer')
    if (!value.isInteger()) throw fraction
    if (value.abs().greaterThan(FAR_OUT)) throw outOfRange
    return fromBigint(BigInt(value.toFixed()))
  }

  return { check, comparesExactly: true, wire: WIRE }
}
