import { createHash } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { isRecord } from '../print-json.ts'

/** What Debezium sends for a large value that an update left alone, unless it is told otherwise. */
export const DEFAULT_PLACEHOLDER = '__debezium_unavailable_value'

/** A test for the placeholder, in the spelling of any column type and `binary.handling.mode`. */
export function placeholderTest(text: string): (value: unknown) => boolean {
  const bytes = Buffer.from(text)
  const numbers = Array.from(new Int8Array(bytes))
  const hstore = { [text]: text }
  const base64 = bytes.toString('base64')
  const urlSafe = base64.replaceAll('+', '-').replaceAll('/', '_')
  const spellings = [text, base64, urlSafe, bytes.toString('hex'), JSON.stringify(hstore)]
  const uuid = nameUuid(bytes)

  function isScalar(value: unknown): boolean {
    if (typeof value === 'string') return value.length >= text.length && spellings.includes(value)
    return value instanceof Uint8Array && bytes.equals(value)
  }

  return (value) => {
    if (typeof value !== 'object' || value instanceof Uint8Array) return isScalar(value)
    if (!Array.isArray(value)) return isRecord(value) && value[text] === text
    if (value.length === 1 && (value[0] === uuid || isScalar(value[0]))) return true
    return value.length === numbers.length && isDeepStrictEqual(value, numbers)
  }
}

/** Java's `UUID.nameUUIDFromBytes`, which stands in a `uuid[]`. */
function nameUuid(bytes: Buffer): string {
  const hash = createHash('md5').update(bytes).digest()
  hash[6] = (hash[6]! & 0x0f) | 0x30
  hash[8] = (hash[8]! & 0x3f) | 0x80
  return hash.toString('hex').replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
}
