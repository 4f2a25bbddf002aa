import type { Decimal } from '../../formats/decimal.ts'
import type { ColumnType } from './column-type.ts'
import { Refusal } from './refusal.ts'
import { NOT_FINITE, toDecimal } from './to-decimal.ts'
import { TEXT_WIRE } from './wire.ts'

/** What a `numeric` with no precision holds before and after the point. */
const MAX_WHOLE_DIGITS = 131072
const MAX_SCALE = 16383

const PLAIN = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/

/** `numeric`. The cell is plain decimal text. */
export function numericType(typmod: number): ColumnType {
  if (typmod < 0) return { check: checkUnconstrained, comparesExactly: false, wire: TEXT_WIRE }
  const precision = (typmod - 4) >> 16
  // The scale is the low eleven bits, signed.
  const scale = ((typmod - 4) << 21) >> 21
  const { check, ...type } = fixedPointType(precision, scale)
  return { ...type, check: (value) => (value === 'NaN' ? value : check(value)) }
}

/** `money`, in the 18 digits that always fit. Its own input function reads a point by the locale. */
export function moneyType(scale: number): ColumnType {
  return { ...fixedPointType(18, scale), via: 'numeric' }
}

/** A type with a fixed count of decimal places. Its cells have no trailing zeros after the point. */
function fixedPointType(precision: number, scale: number): ColumnType {
  const wholeDigits = precision - scale

  function check(value: unknown): string {
    const text = plainText(value)
    // Text that fits as it stands needs no Decimal.
    if (text !== undefined && scale >= 0) {
      const point = text.indexOf('.')
      const whole = (point < 0 ? text.length : point) - (text[0] === '-' ? 1 : 0)
      if (whole <= wholeDigits && (point < 0 || text.length - point - 1 <= scale)) {
        const cell = point < 0 ? text : trimFraction(text)
        return cell === '-0' ? '0' : cell
      }
    }
    return fit(toDecimal(value), wholeDigits, scale).toFixed()
  }

  return { check, comparesExactly: true, wire: TEXT_WIRE }
}

/** Such a column stores the scale that it is given, so plain text keeps its trailing zeros. */
function checkUnconstrained(value: unknown): string {
  if (NOT_FINITE.has(value)) return value as string
  const text = plainText(value)
  if (text !== undefined && text.length <= MAX_SCALE) return text
  return fitNumeric(toDecimal(value)).toFixed()
}

/** Returns `decimal` if a `numeric` can hold it at all. */
export function fitNumeric(decimal: Decimal): Decimal {
  return fit(decimal, MAX_WHOLE_DIGITS, MAX_SCALE)
}

function fit(decimal: Decimal, wholeDigits: number, scale: number): Decimal {
  if (decimal.isZero()) return decimal
  if (decimal.e >= wholeDigits) throw new Refusal(`its absolute value must be less than 10^${wholeDigits}`)
  if (decimal.precision() - decimal.e - 1 > scale) {
    const cause = scale < 0 ? `is not a multiple of 10^${-scale}` : `has more than ${scale} decimal places`
    throw new Refusal(`it ${cause}; round it first, or compute with Decimal`)
  }
  return decimal
}

function plainText(value: unknown): string | undefined {
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'bigint') return undefined
  const text = String(value)
  return PLAIN.test(text) ? text : undefined
}

function trimFraction(text: string): string {
  let end = text.length
  while (text[end - 1] === '0') end--
  return text.slice(0, text[end - 1] === '.' ? end - 1 : end)
}
