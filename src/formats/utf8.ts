import { MillraceError } from '../error.ts'

const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

/** The text of `bytes[start, end)`, in a string of its own. Throws if the bytes are not UTF-8. */
export function decodeUtf8(bytes: Buffer, start: number, end: number): string {
  try {
    return decoder.decode(bytes.subarray(start, end))
  } catch {
    throw new MillraceError('INVALID_UTF8', 'The bytes are not valid UTF-8. Read binary data with bytes().')
  }
}
