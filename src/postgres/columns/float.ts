import type { ColumnType, Filled } from './column-type.ts'
import { Refusal } from './refusal.ts'
import { NOT_FINITE, toDecimal } from './to-decimal.ts'
import type { Wire } from './wire.ts'

const WIRE: Wire = {
  name: 'float8',
  oid: 701,
  size: () => 8,
  write(cell, _buffer, view, at) {
    view.setFloat64(at, Number(cell))
    return at + 8
  },
}

/** A `real` gives back any decimal of this many digits. */
const REAL_DIGITS = 6
/** The most that `toPrecision` gives. */
const MAX_DIGITS = 100

/**
 * `real` and `double precision`. A value fits if the nearest float, printed with as many digits as the
 * value has, is that value: `real` takes 0.1, but not 16777217.
 */
export function floatType(bits: 32 | 64): ColumnType {
  const nearest = bits === 32 ? Math.fround : Number
  const rounded = new Refusal(
    `it would be rounded; use ${bits === 32 ? 'Math.fround()' : 'Number()'} to accept that`,
  )

  function check(value: unknown): Filled {
    // NaN is held as text, because Postgres holds it equal to itself.
    if (Number.isNaN(value) || value === 'NaN') return 'NaN'
    if (typeof value === 'number') {
      // The usual cases, without the microsecond that a Decimal costs.
      const float = nearest(value)
      if (float === value || Number(float.toPrecision(REAL_DIGITS)) === value) return float
    }
    if (NOT_FINITE.has(value)) return Number(value)
    const decimal = toDecimal(value)
    const float = nearest(decimal.toNumber())
    if (!Number.isFinite(float)) throw new Refusal('it is too large for the type')
    const digits = Math.min(decimal.precision(), MAX_DIGITS)
    if (!decimal.equals(float) && !decimal.equals(float.toPrecision(digits))) throw rounded
    return float
  }

  return {
    check,
    comparesExactly: true,
    wire: WIRE,
    literal: (cell) => (Object.is(cell, -0) ? '-0' : String(cell)),
  }
}
