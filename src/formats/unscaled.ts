import { MillraceError } from '../error.ts'
import { Decimal, isDecimal } from './decimal.ts'
import { expected, Unencodable } from './unencodable.ts'

// Avro, Protobuf and Kafka Connect all send a decimal as a scale and a big-endian two's complement integer.

/** Room for 1,000 digits, the most that a Postgres column declares. */
const MAX_BYTES = 416
const MAX_DIGITS = 1000
const MAX_SCALE = 16_383

/** The decimal whose unscaled value is `bytes[start, end)`. */
export function readUnscaled(bytes: Buffer, start: number, end: number, scale: unknown): Decimal {
  const length = end - start
  if (length === 0 || length > MAX_BYTES) throw invalidDecimal(`it must have 1 to ${MAX_BYTES} bytes`)
  if (!Number.isInteger(scale) || Math.abs(scale as number) > MAX_SCALE) {
    throw invalidDecimal(`its scale is unknown, or beyond ±${MAX_SCALE}`)
  }
  const unscaled =
    length <= 6
      ? bytes.readIntBE(start, length)
      : BigInt.asIntN(8 * length, BigInt(`0x${bytes.toString('hex', start, end)}`))
  return new Decimal(`${unscaled}e${-(scale as number)}`)
}

/** `value`, for an encoder, if it is a finite number of any kind. */
export function fitDecimal(value: unknown): Decimal {
  const isNumber = isDecimal(value) || typeof value === 'number' || typeof value === 'bigint'
  const decimal = isNumber ? new Decimal(isDecimal(value) ? value : String(value)) : undefined
  if (!decimal?.isFinite()) throw expected('a finite Decimal, number or bigint', value)
  return decimal
}

/** The unscaled value of `decimal`, in `size` bytes or else in as few as hold it. */
export function writeUnscaled(
  decimal: Decimal,
  scale: number,
  precision = MAX_DIGITS,
  size?: number,
): Buffer {
  if (decimal.decimalPlaces() > scale) throw new Unencodable(`it has more than ${scale} decimal places`)
  const digits = Math.min(precision, MAX_DIGITS)
  if (scale > MAX_SCALE || (!decimal.isZero() && decimal.e + 1 + scale > digits)) {
    throw new Unencodable(`it has more than ${digits} digits`)
  }
  const unscaled = BigInt(decimal.toFixed(scale).replace('.', ''))
  const needed = ((unscaled < 0n ? ~unscaled : unscaled).toString(2).length >> 3) + 1
  const length = size ?? needed
  if (needed > length) throw new Unencodable(`it does not fit ${length} bytes`)
  const hex = BigInt.asUintN(8 * length, unscaled).toString(16)
  return Buffer.from(hex.padStart(2 * length, '0'), 'hex')
}

/** The error for a value that is no decimal. */
export function invalidDecimal(cause: string): MillraceError {
  return new MillraceError('INVALID_DECIMAL', `The value is not a decimal: ${cause}.`)
}
