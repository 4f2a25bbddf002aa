import { MillraceError, messageOf } from '../error.ts'
import { SURE_DIGITS } from './decimal.ts'
import { exactNumber } from './exact-number.ts'
import { decodeUtf8 } from './utf8.ts'

/** How deep arrays and objects may nest. */
export const MAX_DEPTH = 256

/** A short number can overflow or underflow only with an exponent of three digits. */
const LARGE_EXPONENT = /[eE][+-]?\d\d\d+(?:[\s,\]}]|$)/
/** Below this, a double has fewer digits than usual. */
const SMALLEST_NORMAL = 2 ** -1022

const DIGIT_OR_POINT = new Uint8Array(256)
for (const byte of Buffer.from('0123456789.')) DIGIT_OR_POINT[byte] = 1

/** Parses any JSON in `bytes[start, end)` as `JSON.parse` does, but rounds no number. */
export function parseJson(bytes: Buffer, start: number, end: number): unknown {
  const text = decodeUtf8(bytes, start, end)
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch (error) {
    throw new MillraceError('INVALID_JSON', `The payload is not JSON: ${causeOf(text, error)}.`)
  }
  // Short text cannot nest too deep, and searching it costs less than walking objects of a new shape.
  const short = text.length <= 2 * MAX_DEPTH
  const mayBeOutOfRange = (short || hasExtremeNumber(value, 0)) && LARGE_EXPONENT.test(text)
  // A reviver costs several times the parse, so it runs only where a number may need it.
  return mayBeOutOfRange || hasLongNumber(bytes, start, end) ? JSON.parse(text, revive) : value
}

function revive(_key: string, value: unknown, context?: { source: string }): unknown {
  return typeof value === 'number' ? exactNumber(context!.source) : value
}

/** Whether `value` holds what an overflow or underflow would leave. Also enforces the limit on depth. */
function hasExtremeNumber(value: unknown, depth: number): boolean {
  if (typeof value === 'number') return Math.abs(value) < SMALLEST_NORMAL || !Number.isFinite(value)
  if (typeof value !== 'object' || value === null) return false
  if (depth === MAX_DEPTH) {
    throw new MillraceError('JSON_LIMIT', `The JSON nests deeper than ${MAX_DEPTH} levels. Flatten it.`)
  }
  let found = false
  if (Array.isArray(value)) {
    for (const item of value) if (hasExtremeNumber(item, depth + 1)) found = true
  } else {
    const object = value as Record<string, unknown>
    for (const name in object) if (hasExtremeNumber(object[name], depth + 1)) found = true
  }
  return found
}

/**
 * Whether a number may have more digits than a double keeps. Any such run of digits covers one of the
 * bytes that this looks at. A run inside a string can give a false alarm, which costs only time.
 */
function hasLongNumber(bytes: Buffer, start: number, end: number): boolean {
  for (let at = start + SURE_DIGITS; at < end; at += SURE_DIGITS + 1) {
    if (!DIGIT_OR_POINT[bytes[at]!]) continue
    let first = at
    while (first > start && DIGIT_OR_POINT[bytes[first - 1]!]) first--
    while (at < end && DIGIT_OR_POINT[bytes[at]!]) at++
    if (at - first <= SURE_DIGITS) continue
    const next = at < end ? String.fromCharCode(bytes[at]!) : ''
    if (next === 'e' || next === 'E') return true
    if (next !== '"' && !isPrintedDouble(bytes.toString('latin1', first, at))) return true
  }
  return false
}

/** True for what a program prints for a double, such as 0.30000000000000004, and for a safe integer. */
function isPrintedDouble(source: string): boolean {
  const double = Number(source)
  return double <= Number.MAX_SAFE_INTEGER && String(double) === source
}

function causeOf(text: string, error: unknown): string {
  if (text === '') return 'it has zero bytes, which is not a tombstone either'
  if (text[0] === '\ufeff') return 'it starts with a byte order mark'
  if (text[0] === '\0') return "it starts with a zero byte, as a schema registry's wire format does"
  return syntaxErrorCause(error)
}

/** The message of an error from `JSON.parse`, less its quote of the payload, which must stay out of logs. */
export function syntaxErrorCause(error: unknown): string {
  return (
    messageOf(error).replace(/(?:, )?(?:\.\.\.)?".*"(?:\.\.\.)? is not valid JSON$/s, '') || 'Unexpected word'
  )
}
