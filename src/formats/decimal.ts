import { Decimal as LibraryDecimal } from 'decimal.js'

/**
 * An exact decimal number, from decimal.js. Arithmetic keeps 100 significant digits.
 *
 * @example new Decimal('0.1').plus('0.2').toString() // '0.3'
 */
export const Decimal: typeof LibraryDecimal = LibraryDecimal.clone({ defaults: true, precision: 100 })
export type Decimal = LibraryDecimal

/**
 * Whether `value` is a decimal from any copy of decimal.js. The library's own test trusts a string
 * property, which a JSON payload can have too.
 */
export function isDecimal(value: unknown): value is Decimal {
  return typeof value === 'object' && value !== null && Reflect.get(value, Symbol.toStringTag) === 'Decimal'
}

/** The library keeps seven digits in each item of `d`, split at the decimal point. */
const WORD = 1e7
/** A double gives back any decimal of this many digits, short of overflow and underflow. */
export const SURE_DIGITS = 15

/**
 * What `new Decimal(value)` gives for a number or its digits. The library goes by way of text and regular
 * expressions, which takes two to five times as long as setting the properties that it documents.
 */
export function decimalOf(value: number | string): Decimal {
  const number = typeof value === 'number' || value.length <= SURE_DIGITS ? Number(value) : Number.NaN
  const size = Math.abs(number)
  // As many places as leave no more than `SURE_DIGITS`.
  const scale = size < 1e8 ? WORD : size < 1e11 ? 1e4 : 100
  const scaled = Math.round(size * scale)
  if (!(size >= 1 && size < 1e13 && scaled / scale === size)) return new Decimal(value)

  const whole = Math.floor(size)
  const [high, low] = [Math.floor(whole / WORD), whole % WORD]
  const fraction = (scaled - whole * scale) * (WORD / scale)
  const decimal = new Decimal(Math.sign(number) * (high || low)) as { d: number[]; e: number }
  if (high > 0) decimal.e += 7
  if (high > 0 && low + fraction > 0) decimal.d.push(low | 0)
  if (fraction > 0) decimal.d.push(fraction | 0)
  return decimal as Decimal
}
