import { MillraceError } from '../error.ts'
import { isDecimal } from '../formats/decimal.ts'
import { Span } from './span.ts'

// A key becomes text, which the cache can hash, and that text becomes bytes. Both steps keep the order
// of keys of one type (but for decimals), and give different keys different results.

/** The text that stands for a key. Most keys are strings, and stand for themselves. */
export function keyText(key: unknown): string {
  return typeof key === 'string' && key.charCodeAt(0) !== 0 ? key : `\0${tagged(key)}`
}

/** A tag and a body that shows where it ends, so that the parts of a composite key cannot run together. */
function tagged(key: unknown): string {
  if (typeof key === 'string') return `s${terminated(key)}`
  if (typeof key === 'number') return `n${sortableNumber(key)}`
  if (typeof key === 'bigint') return `i${sortableInteger(key)}`
  if (typeof key === 'boolean') return key ? 't' : 'f'
  if (key === null || key === undefined) return '-'
  if (key instanceof Uint8Array) return `b${terminated(Buffer.from(key).toString('latin1'))}`
  if (key instanceof Date) return `d${sortableNumber(key.getTime())}`
  if (isDecimal(key)) return `m${terminated(key.toString())}`
  if (Array.isArray(key)) return `a${Array.from(key, tagged).join('')}\0`
  if (typeof key === 'object' && Object.getPrototypeOf(key) === Object.prototype) {
    const fields = Object.entries(key).filter(([, value]) => value !== undefined)
    return `o${tagged(fields.sort(([a], [b]) => (a < b ? -1 : 1)).flat())}`
  }
  throw new MillraceError(
    'KEY_UNSUPPORTED',
    'a key must be a primitive, bytes, a date, an array or a plain object',
  )
}

function terminated(text: string): string {
  return `${text.replaceAll('\0', '\0\x02')}\0\x01`
}

const float = Buffer.alloc(8)

function sortableNumber(value: number): string {
  float.writeDoubleBE(value + 0)
  if (value < 0) for (let i = 0; i < 8; i++) float[i]! ^= 0xff
  else float[0]! |= 0x80
  return float.toString('latin1')
}

function sortableInteger(value: bigint): string {
  const digits = (value < 0n ? -value : value).toString().length
  const shifted = value < 0n ? value + 10n ** BigInt(digits) : value
  return sortableNumber(value < 0n ? -digits : digits) + shifted.toString().padStart(digits, '0')
}

const encoded = new Span(Buffer.allocUnsafeSlow(1024))

/**
 * A store's id and then the text as CESU-8, valid until the next call. Unlike UTF-8, that sorts as
 * JavaScript strings do, and keeps a lone surrogate.
 */
export function keyBytes(store: number, text: string): Span {
  if (encoded.bytes.length < 2 + 3 * text.length)
    encoded.set(Buffer.allocUnsafeSlow(2 + 3 * text.length), 0, 0)
  const { bytes } = encoded
  encoded.view.setUint16(0, store)
  let at = 2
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
  encoded.end = at
  return encoded
}
