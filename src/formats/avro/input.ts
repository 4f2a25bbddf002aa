import { MillraceError } from '../../error.ts'
import { exactInteger, type Integer } from '../exact-integer.ts'
import { Allowance } from '../registry/allowance.ts'

/** Seven bytes of seven bits fit a double. */
const SHORT_VARINT = 2 ** 49
const NO_BYTES = Buffer.alloc(0)

/** A place in an Avro payload. */
export class Input extends Allowance {
  bytes: Buffer = NO_BYTES
  at = 0
  end = 0

  open(bytes: Buffer, start: number, end: number): void {
    this.bytes = bytes
    this.at = start
    this.end = end
    this.reset(end - start)
  }

  /** Lets go of the fetch that the payload was in. */
  close(): void {
    this.bytes = NO_BYTES
  }

  /** Moves past `length` bytes, and gives where they start. */
  take(length: number): number {
    const start = this.at
    if (length < 0 || length > this.end - start) throw invalidAvro('it ends too soon')
    this.at = start + length
    return start
  }

  int(): number {
    const value = this.long()
    if (typeof value !== 'number' || (value | 0) !== value)
      throw invalidAvro('an int or a length is too large')
    return value
  }

  long(): Integer {
    let byte = this.bytes[this.take(1)]!
    const sign = byte & 1
    let half = (byte & 0x7f) >> 1
    for (let weight = 64; byte >= 0x80; weight *= 128) {
      if (weight > SHORT_VARINT / 4) return this.#largeLong(half, sign)
      byte = this.bytes[this.take(1)]!
      half += (byte & 0x7f) * weight
    }
    return sign ? -half - 1 : half
  }

  #largeLong(low: number, sign: number): Integer {
    let high = 0
    for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      byte = this.bytes[this.take(1)]!
      if (shift === 14 && byte > 1) throw invalidAvro('a long has more than 64 bits')
      high |= (byte & 0x7f) << shift
    }
    // Microseconds since 1970 end here, with no bigint.
    if (high < 31) return sign ? -(high * 2 ** 48 + low) - 1 : high * 2 ** 48 + low
    const half = (BigInt(high) << 48n) + BigInt(low)
    return exactInteger(sign ? ~half : half)
  }
}

/** The error for bytes that their schema does not describe. */
export function invalidAvro(cause: string): MillraceError {
  return new MillraceError('INVALID_AVRO', `The payload does not follow its Avro schema: ${cause}.`)
}
