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
