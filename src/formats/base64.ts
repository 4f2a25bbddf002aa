import { MillraceError } from '../error.ts'

/** The bytes that `value` is, or spells in base64. */
export function base64Bytes(value: unknown): Buffer {
  if (Buffer.isBuffer(value)) return value
  if (typeof value === 'string') {
    const bytes = Buffer.from(value, 'base64')
    // Node passes over whatever is not base64.
    if (bytes.toString('base64') === value) return bytes
  }
  throw new MillraceError('INVALID_BASE64', 'The value is not bytes in base64.')
}
