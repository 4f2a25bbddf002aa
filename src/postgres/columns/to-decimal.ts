import { Decimal, isDecimal } from '../../formats/decimal.ts'
import { Refusal, wrongKind } from './refusal.ts'

/** Narrower than what decimal.js reads: no hexadecimal, and no exponent that it would turn into zero. */
const DECIMAL_TEXT = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,9})?$/i

/** How Postgres spells the values of `numeric` and the float types that are not finite. */
export const NOT_FINITE: ReadonlySet<unknown> = new Set(['NaN', 'Infinity', '-Infinity'])

/** The exact value of a finite number, a bigint, a finite Decimal or decimal text. */
export function toDecimal(value: unknown): Decimal {
  if (typeof value === 'string') {
    if (!DECIMAL_TEXT.test(value)) throw new Refusal('the text is not a decimal number, such as -1234.50')
    return new Decimal(value)
  }
  if (typeof value === 'bigint' || Number.isFinite(value)) return new Decimal(String(value))
  if (isDecimal(value) && value.isFinite()) return value
  throw wrongKind(value, 'a finite number, a bigint, a Decimal or decimal text')
}
