import type { Format } from './format.ts'
import { expected } from './unencodable.ts'

/** The bytes as they are, in a `Buffer` of their own. */
export function bytes(): Format<Buffer> {
  return {
    name: 'bytes',
    nullable: false,
    decode: (source, start, end) => Buffer.from(source.subarray(start, end)),
    encoder: () => fitBytes,
  }
}

/** `value`, for an encoder, if it is bytes. */
export function fitBytes(value: unknown): Uint8Array {
  if (value instanceof Uint8Array) return value
  throw expected('a Buffer or Uint8Array', value)
}
