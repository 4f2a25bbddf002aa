import { addExtension, Packr, RESERVE_START_SPACE, RESET_BUFFER_MODE, REUSE_BUFFER_MODE } from 'msgpackr'
import { Halt } from '../error.ts'
import { Decimal } from '../formats/decimal.ts'
import type { Span } from './entries.ts'

// A stored value is one version byte and then MessagePack. No structure is shared between values,
// so each can be read alone.
const VERSION = 1

addExtension({
  Class: Decimal,
  type: 1,
  write: (decimal: Decimal): string => decimal.valueOf(),
  read: (text: string): Decimal => new Decimal(text),
})

const packr = new Packr({ moreTypes: true, useToJSON: false, useBigIntExtension: true, copyBuffers: true })
const INTO_SCRATCH = REUSE_BUFFER_MODE | RESET_BUFFER_MODE | RESERVE_START_SPACE | 1

const encoded: Span = { bytes: Buffer.alloc(0), start: 0, end: 0 }

/** The bytes of a value that `copyValue` made, valid until the next call. `null` has none. */
export function encodeValue(value: unknown): Span {
  if (value === null) {
    encoded.end = encoded.start
    return encoded
  }
  const bytes = packr.pack(value, INTO_SCRATCH) as Buffer & { start: number; end: number }
  bytes[bytes.start] = VERSION
  encoded.bytes = bytes
  encoded.start = bytes.start
  encoded.end = bytes.end
  return encoded
}

export function decodeValue({ bytes, start, end }: Span): unknown {
  if (bytes[start] !== VERSION) {
    throw new Halt('STATE_TOO_NEW', `a stored value has version ${bytes[start]}: run the code that wrote it`)
  }
  return packr.unpack(bytes, { start: start + 1, end })
}
