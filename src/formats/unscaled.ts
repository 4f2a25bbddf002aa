import { MillraceError } from '../error.ts'
import { Decimal, decimalOf, isDecimal } from './decimal.ts'
import { expected, Unencodable } from './unencodable.ts'

// Avro, Protobuf and Kafka Connect all send a decimal as a scale and a big-endian two's complement integer.

/** Room for 1,000 digits, the most that a Postgres column declares. */
const MAX_BYTES = 416
const MAX_DIGITS = 1000
/** Fewer digits fit the six bytes that Node writes without a bigint. */
const SHORT_DIGITS = 15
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
  return decimalOf(`${unscaled}e${-(scale as number)}`)
}

/** `value`, for an encoder, if it is a finite number of any kind. */
export function fitDecimal(value: unknown): Decimal {
  const decimal = typeof value === 'number' || typeof value === 'bigint' ? new Decimal(String(value)) : value
  if (!isDecimal(decimal) || !decimal.isFinite()) throw expected('a finite Decimal, number or bigint', value)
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
  const text = decimal.toFixed().replace('.', '') + '0'.repeat(scale - decimal.decimalPlaces())
  const bytes = text.length < SHORT_DIGITS ? shortBytes(Number(text)) : longBytes(BigInt(text))
  if (size === undefined) return bytes
  if (bytes.length > size) throw new Unencodable(`it does not fit ${size} bytes`)
  return Buffer.concat([Buffer.alloc(size - bytes.length, bytes[0]! < 0x80 ? 0 : 0xff), bytes])
}

function shortBytes(integer: number): Buffer {
  let length = 1
  for (let limit = 0x80; integer >= limit || integer < -limit; limit *= 0x100) length++
  const bytes = Buffer.allocUnsafe(length)
  bytes.writeIntBE(integer, 0, length)
  return bytes
}

function longBytes(integer: bigint): Buffer {
  const length = ((integer < 0n ? ~integer : integer).toString(2).length >> 3) + 1
  const hex = BigInt.asUintN(8 * length, integer).toString(16)
  return Buffer.from(hex.padStart(2 * length, '0'), 'hex')
}

/** The error for a value that is no decimal. */
export function invalidDecimal(cause: string): MillraceError {
  return new MillraceError('INVALID_DECIMAL', `The value is not a decimal: ${cause}.`)
}
