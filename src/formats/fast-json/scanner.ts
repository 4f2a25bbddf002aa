import { isUtf8 } from 'node:buffer'
import { copySpan, Span } from '../../state/span.ts'
import { escapeMarks, firstMarked, TOP_BITS } from '../byte-search.ts'
import { SURE_DIGITS } from '../decimal.ts'
import { exactNumber } from '../exact-number.ts'
import { knownAscii } from '../short-ascii.ts'
import { decodeUtf8 } from '../utf8.ts'

/** Reads the value that starts at `at`, and moves the cursor past it. `undefined` declines the payload. */
export type Reader = (at: number) => unknown

/** The size of the largest payload that the fast path reads. */
export const MAX_PAYLOAD = 64 * 1024

// A payload is copied here and ended with a zero byte, which no token can hold. So no reader checks for
// the end, and the compiler knows where the bytes are.
const bytes = Buffer.alloc(MAX_PAYLOAD + 4)
const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
const cursor = { at: 0 }
let payloadLength = 0
/** Whether the payload is UTF-8, once a string has asked. */
let isText: boolean | undefined

const SPACE = 0x20
const QUOTE = 0x22
const PLUS = 0x2b
const COMMA = 0x2c
const MINUS = 0x2d
const POINT = 0x2e
const ZERO = 0x30
const NINE = 0x39
const COLON = 0x3a
export const OPEN_BRACKET = 0x5b
const BACKSLASH = 0x5c
const LETTER_E = 0x65
export const OPEN_BRACE = 0x7b
/** A closing bracket or brace is this far from its opening one. */
const TO_CLOSING = 2
const LOWER_CASE = 0x20
const TRUE = Buffer.from('true').readInt32LE()
const NULL = Buffer.from('null').readInt32LE()
const FALS = Buffer.from('fals').readInt32LE()

/** With the levels that readers themselves go down, this stays within the limit on nesting. */
const MAX_SKIPPED_DEPTH = 64

/** What `firstMember` and `nextMember` give in place of a position. */
export const CLOSED = 0
const MALFORMED = -1

const scratch = { bytes, view }
const payload = new Span()

/** What compiled readers are built from. */
export const scanner = { bytes, view, cursor, skipSpace, readScalar, skipValue, readArray }

/** Reads `source[start, end)` with `read`. Gives `undefined` unless it is one value and nothing else. */
export function scan(read: Reader, source: Buffer, start: number, end: number): unknown {
  const length = end - start
  if (length > MAX_PAYLOAD) return undefined
  copySpan(payload.set(source, start, end), scratch, 0)
  bytes[length] = 0
  payloadLength = length
  isText = undefined
  try {
    const value = read(skipSpace(0))
    return skipSpace(cursor.at) === length ? value : undefined
  } catch {
    // A bad escape, invalid UTF-8 or a number past the limits. The general path words the error.
    return undefined
  }
}

function skipSpace(start: number): number {
  let at = start
  let byte = bytes[at]!
  while (byte <= SPACE && (byte === SPACE || byte === 0x0a || byte === 0x0d || byte === 0x09))
    byte = bytes[++at]!
  return at
}

export function isContainer(at: number): boolean {
  return bytes[at] === OPEN_BRACE || bytes[at] === OPEN_BRACKET
}

/** Where the first member of the object or array at `start` is. If it has none, the cursor moves past it. */
export function firstMember(start: number): number {
  const at = skipSpace(start + 1)
  cursor.at = at + 1
  return bytes[at] === bytes[start]! + TO_CLOSING ? CLOSED : at
}

/** The same for the member after the one that the cursor has passed. */
export function nextMember(start: number): number {
  const at = skipSpace(cursor.at)
  if (bytes[at] === COMMA) return skipSpace(at + 1)
  cursor.at = at + 1
  return bytes[at] === bytes[start]! + TO_CLOSING ? CLOSED : MALFORMED
}

/** Moves the cursor past a field's name, and gives the position of its value. It declines a name with escapes. */
export function valueAfterName(at: number): number | undefined {
  if (bytes[at] !== QUOTE || !skipUnescaped(at + 1)) return undefined
  const colon = skipSpace(cursor.at)
  return bytes[colon] === COLON ? skipSpace(colon + 1) : undefined
}

function readArray(start: number, readItem: Reader): unknown[] | undefined {
  const items: unknown[] = []
  let at = firstMember(start)
  for (; at > 0; at = nextMember(start)) {
    const item = readItem(at)
    if (item === undefined) return undefined
    items.push(item)
  }
  return at === CLOSED ? items : undefined
}

function readScalar(at: number): unknown {
  const first = bytes[at]!
  if (first === QUOTE) return readString(at + 1)
  if (first <= NINE) return readNumber(at)
  const word = view.getInt32(at, true)
  cursor.at = at + 4
  if (word === TRUE) return true
  if (word === NULL) return null
  return word === FALS && bytes[cursor.at++] === LETTER_E ? false : undefined
}

/** Checks a value that nothing will read. Most of the cost of a record is in making its strings. */
function skipValue(at: number, depth = 0): unknown {
  if (bytes[at] === QUOTE) return skipUnescaped(at + 1) || readOtherString(at + 1, at + 1)
  return isContainer(at) ? skipContainer(at, depth) : readScalar(at)
}

function skipContainer(start: number, depth: number): true | undefined {
  if (depth === MAX_SKIPPED_DEPTH) return undefined
  let at = firstMember(start)
  for (; at > 0; at = nextMember(start)) {
    const valueAt = bytes[start] === OPEN_BRACE ? valueAfterName(at) : at
    if (valueAt === undefined || skipValue(valueAt, depth + 1) === undefined) return undefined
  }
  return at === CLOSED || undefined
}

/** Whether the rest of a string is sound and has no escapes. If so, the cursor moves past it. */
function skipUnescaped(start: number): boolean {
  let end = findSpecial(start, TOP_BITS)
  if (bytes[end]! >= 0x80 && isPayloadUtf8()) end = findSpecial(end, 0)
  cursor.at = end + 1
  return bytes[end] === QUOTE
}

function isPayloadUtf8(): boolean {
  isText ??= isUtf8(new Uint8Array(view.buffer, view.byteOffset, payloadLength))
  return isText
}

function readString(start: number): string | undefined {
  const at = findSpecial(start, TOP_BITS)
  if (bytes[at] !== QUOTE) return readOtherString(start, at)
  cursor.at = at + 1
  return knownAscii(bytes, start, at)
}

/** Reads a string that has escapes or is not ASCII. */
function readOtherString(start: number, checked: number): string | undefined {
  let at = findSpecial(checked, 0)
  const escaped = bytes[at] === BACKSLASH
  while (bytes[at] === BACKSLASH && bytes[at + 1] !== 0) at = findSpecial(at + 2, 0)
  if (bytes[at] !== QUOTE) return undefined
  cursor.at = at + 1
  return escaped ? JSON.parse(decodeUtf8(bytes, start - 1, at + 1)) : decodeUtf8(bytes, start, at)
}

/** Finds the next quote, backslash, control character or byte with one of `bits`. */
function findSpecial(start: number, bits: number): number {
  for (let at = start; ; at += 4) {
    const word = view.getInt32(at, true)
    const marks = escapeMarks(word) | (word & bits)
    if (marks !== 0) return at + firstMarked(marks)
  }
}

function readNumber(start: number): unknown {
  const first = bytes[start] === MINUS ? start + 1 : start
  let at = first
  let digits = 0
  let byte = bytes[at]!
  for (; isDigit(byte); byte = bytes[++at]!) digits = 10 * digits + (byte - ZERO)
  if (at === first || (bytes[first] === ZERO && at > first + 1)) return undefined

  let divisor = 1
  if (byte === POINT) {
    for (byte = bytes[++at]!; isDigit(byte); byte = bytes[++at]!) {
      digits = 10 * digits + (byte - ZERO)
      divisor *= 10
    }
    if (divisor === 1) return undefined
  }
  if ((byte | LOWER_CASE) === LETTER_E) return readExponent(start, at + 1)
  cursor.at = at
  const sure = divisor === 1 ? digits <= Number.MAX_SAFE_INTEGER : at - first <= SURE_DIGITS + 1
  if (!sure) return exactNumber(knownAscii(bytes, start, at))
  // Both operands are exact, so the quotient is the nearest double, as it is for JSON.parse.
  const size = divisor === 1 ? digits : digits / divisor
  return first === start ? size : -size
}

function readExponent(numberStart: number, start: number): unknown {
  let at = bytes[start] === MINUS || bytes[start] === PLUS ? start + 1 : start
  if (!isDigit(bytes[at]!)) return undefined
  while (isDigit(bytes[at]!)) at++
  cursor.at = at
  return exactNumber(knownAscii(bytes, numberStart, at))
}

function isDigit(byte: number): boolean {
  return byte >= ZERO && byte <= NINE
}
