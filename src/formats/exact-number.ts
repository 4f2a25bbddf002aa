import { MillraceError } from '../error.ts'
import { Decimal } from './decimal.ts'

/** Limits on a JSON number. Beyond them, converting or printing it would cost more than reading it. */
const MAX_NUMBER_LENGTH = 1000
const MAX_EXPONENT = 1000

const SAFE_INTEGER_LENGTH = String(Number.MIN_SAFE_INTEGER).length
const INTEGER = /^-?\d+$/
const EXPONENT = /e(.*)/i

/** The value of a JSON number: a `number` where that loses nothing, else a `bigint` or a `Decimal`. */
export function exactNumber(source: string): number | bigint | Decimal {
  if (source.length > MAX_NUMBER_LENGTH) throw overLimit(`more than ${MAX_NUMBER_LENGTH} characters`)
  if (INTEGER.test(source)) {
    const safe = source.length <= SAFE_INTEGER_LENGTH && Number.isSafeInteger(Number(source))
    return safe ? Number(source) : BigInt(source)
  }
  const double = Number(source)
  if (String(double) === source) return double
  if (Math.abs(Number(EXPONENT.exec(source)?.[1])) > MAX_EXPONENT) {
    throw overLimit(`an exponent beyond ±${MAX_EXPONENT}`)
  }
  const decimal = new Decimal(source)
  return decimal.equals(double) ? double : decimal
}

function overLimit(what: string): MillraceError {
  return new MillraceError('JSON_LIMIT', `The JSON holds a number with ${what}. Send it as a string.`)
}
