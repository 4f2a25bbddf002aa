import { MillraceError } from '../error.ts'
import { fitInteger, fromHalves, type Integer } from './exact-integer.ts'
import type { Format } from './format.ts'

/** Four bytes, as Java's `IntegerSerializer` writes them. */
export function int32(): Format<number> {
  return {
    name: 'int32',
    nullable: false,
    decode(bytes, start, end) {
      requireLength(end - start, 4)
      return bytes.readInt32BE(start)
    },
    encoder: () => (value) => {
      const bytes = Buffer.allocUnsafe(4)
      bytes.writeInt32BE(fitInteger(value, 32) as number)
      return bytes
    },
  }
}

/** Eight bytes, as Java's `LongSerializer` writes them. Beyond ±(2^53 − 1) the value is a `bigint`. */
export function int64(): Format<Integer> {
  return {
    name: 'int64',
    nullable: false,
    decode(bytes, start, end) {
      requireLength(end - start, 8)
      return fromHalves(bytes.readInt32BE(start), bytes.readInt32BE(start + 4))
    },
    encoder: () => (value) => {
      const bytes = Buffer.allocUnsafe(8)
      bytes.writeBigInt64BE(BigInt(fitInteger(value, 64)))
      return bytes
    },
  }
}

function requireLength(length: number, wanted: number): void {
  if (length === wanted) return
  const message = `The payload has ${length} bytes, and int${8 * wanted}() reads ${wanted}. Check the producer's serializer.`
  throw new MillraceError('INVALID_INTEGER', message)
}
