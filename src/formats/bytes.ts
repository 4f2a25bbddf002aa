import type { Format } from './format.ts'

/** The bytes as they are, in a `Buffer` of their own. */
export function bytes(): Format<Buffer> {
  return {
    name: 'bytes',
    nullable: false,
    decode: (source, start, end) => Buffer.from(source.subarray(start, end)),
  }
}
