import { isUtf8 } from 'node:buffer'
import { MillraceError } from '../error.ts'

/** Up to this length, building a string from its codes beats the 40 ns of a call into the runtime. */
const SHORT = 20
const CODES = Array.from({ length: SHORT + 1 }, (_, length) => Array.from({ length }, () => 0))

/** The text of `bytes[start, end)`, in a string of its own. Throws if the bytes are not UTF-8. */
export function decodeUtf8(bytes: Buffer, start: number, end: number): string {
  if (end - start <= SHORT) {
    const codes = CODES[end - start]!
    let bits = 0
    for (let i = 0; i < codes.length; i++) {
      const code = bytes[start + i]!
      codes[i] = code
      bits |= code
    }
    if (bits < 0x80) return String.fromCharCode(...codes)
  }
  const text = bytes.toString(undefined, start, end)
  // Invalid bytes decode to U+FFFD, so only text that holds one needs the check.
  if (text.includes('\ufffd') && !isUtf8(bytes.subarray(start, end))) {
    throw new MillraceError('INVALID_UTF8', 'The bytes are not valid UTF-8. Read binary data with bytes().')
  }
  return text
}
