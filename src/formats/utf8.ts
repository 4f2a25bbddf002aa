import { isUtf8 } from 'node:buffer'
import { MillraceError } from '../error.ts'
import { shortAscii } from './short-ascii.ts'

/** The text of `bytes[start, end)`, in a string of its own. Throws if the bytes are not UTF-8. */
export function decodeUtf8(bytes: Buffer, start: number, end: number): string {
  return shortAscii(bytes, start, end) ?? decodeAny(bytes, start, end)
}

function decodeAny(bytes: Buffer, start: number, end: number): string {
  const text = bytes.toString(undefined, start, end)
  // Invalid bytes decode to U+FFFD, so only text that holds one needs the check.
  if (text.includes('\ufffd') && !isUtf8(bytes.subarray(start, end))) {
    throw new MillraceError('INVALID_UTF8', 'The bytes are not valid UTF-8. Read binary data with bytes().')
  }
  return text
}
