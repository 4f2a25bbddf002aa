import { MillraceError } from '../error.ts'
import { isDecimal } from '../formats/decimal.ts'
import { isInstant } from '../formats/instant.ts'
import { Span } from './span.ts'

// A key becomes text, which the cache can hash, and that text becomes bytes. Both steps keep the order
// of keys of one type (but for decimals), and give different keys different results.

/** The text that stands for a key. Most keys are strings, and stand for themselves. */
export function keyText(key: unknown): string {
  return typeof key === 'string' && key.charCodeAt(0) !== 0 ? key : `\0${keyPart(key)}`
}

/** A tag and a body that shows where it ends, so that more parts may follow, and it can be a scan's prefix. */
export function keyPart(key: unknown): string {
  if (typeof key === 'string') return `s${terminated(key)}`
  if (typeof key === 'number') return `n${sortableNumber(key)}`
  if (typeof key === 'bigint') return `i${sortableInteger(key)}`
  if (typeof key === 'boolean') return key ? 't' : 'f'
  if (key === null || key === undefined) return '-'
  if (key instanceof Uint8Array) return `b${terminated(Buffer.from(key).toString('latin1'))}`
  if (key instanceof Date) return `d${sortableNumber(key.getTime())}`
  if (isInstant(key)) return `u${sortableNumber(key.epochMs)}${String(key.micros).padStart(3, '0')}`
  if (isDecimal(key)) return `m${terminated(key.toString())}`
  if (Array.isArray(key)) return `a${Array.from(key, keyPart).join('')}\0`
  if (typeof key === 'object' && Object.getPrototypeOf(key) === Object.prototype) {
    const fields = Object.entries(key).filter(([, value]) => value !== undefined)
    return `o${keyPart(fields.sort(([a], [b]) => (a < b ? -1 : 1)).flat())}`
  }
  throw new MillraceError(
    'KEY_UNSUPPORTED',
    'a key must be a primitive, bytes, a date, an instant, a decimal, an array or a plain object',
  )
}

function terminated(text: string): string {
  return `${text.includes('\0') ? text.replaceAll('\0', '\0\x02') : text}\0\x01`
}

const float = new DataView(new ArrayBuffer(8))

function sortableNumber(value: number): string {
  float.setFloat64(0, value + 0)
  const high = value < 0 ? ~float.getInt32(0) : float.getInt32(0) | (1 << 31)
  const low = value < 0 ? ~float.getInt32(4) : float.getInt32(4)
  // biome-ignore format: one row for each word
  return String.fromCharCode(
    high >>> 24, (high >> 16) & 0xff, (high >> 8) & 0xff, high & 0xff,
    low >>> 24, (low >> 16) & 0xff, (low >> 8) & 0xff, low & 0xff,
  )
}

function sortableInteger(value: bigint): string {
  const digits = (value < 0n ? -value : value).toString().length
  const shifted = value < 0n ? value + 10n ** BigInt(digits) : value
  return sortableNumber(value < 0n ? -digits : digits) + shifted.toString().padStart(digits, '0')
}

const encoded = new Span(Buffer.allocUnsafeSlow(1024))

/**
 * A store's id and then the prefix and the text as CESU-8, valid until the next call. Unlike UTF-8, that sorts as
 * JavaScript strings do, and keeps a lone surrogate.
 */
export function keyBytes(store: number, text: string, prefix = ''): Span {
  const most = 2 + 3 * (prefix.length + text.length)
  if (encoded.bytes.length < most) encoded.set(Buffer.allocUnsafeSlow(most), 0, 0)
  encoded.view.setUint16(0, store)
  encoded.end = writeText(text, prefix === '' ? 2 : writeText(prefix, 2))
  return encoded
}

function writeText(text: string, start: number): number {
  const { bytes } = encoded
  let at = start
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i)
    if (unit < 0x80) {
      bytes[at++] = unit
      continue
    }
    if (unit < 0x800) {
      bytes[at++] = 0xc0 | (unit >> 6)
    } else {
      bytes[at++] = 0xe0 | (unit >> 12)
      bytes[at++] = 0x80 | ((unit >> 6) & 0x3f)
    }
    bytes[at++] = 0x80 | (unit & 0x3f)
  }
  return at
}

/** What comes before every key of a store, and after every key of the one before. */
export function storeStart(store: number): Span {
  return new Span(Buffer.of(store >> 8, store & 0xff))
}

/** The text that `keyBytes` was given. */
export function textOfBytes({ bytes, start, end }: Span): string {
  const raw = bytes.toString('latin1', start + 2, end)
  return raw.replace(/[\xc0-\xdf].|[\xe0-\xef]../gs, (unit) => {
    const low = ((unit.charCodeAt(unit.length - 2) & 0x3f) << 6) | (unit.charCodeAt(unit.length - 1) & 0x3f)
    return String.fromCharCode(unit.length === 2 ? low : ((unit.charCodeAt(0) & 0x0f) << 12) | low)
  })
}
