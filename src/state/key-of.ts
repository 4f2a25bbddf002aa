import { Decimal } from '../formats/decimal.ts'
import { Instant } from '../formats/instant.ts'

// A key comes back as one that has the same text: `undefined` as `null`, bytes as a `Buffer`, and an object
// with its fields in the order of their names.

/** A key, and the position after its part. */
export interface ReadPart<Key = unknown> {
  key: Key
  end: number
}

/** The inverse of `keyText`. */
export function keyOf(text: string): unknown {
  return text.charCodeAt(0) === 0 ? readKeyPart(text, 1).key : text
}

/** The inverse of `keyPart`, for the part that starts at `at`. */
export function readKeyPart(text: string, at: number): ReadPart {
  const body = at + 1
  switch (text[at]) {
    case 's':
      return readText(text, body)
    case 'n':
      return readNumber(text, body)
    case 'i':
      return readInteger(text, body)
    case 't':
      return { key: true, end: body }
    case 'f':
      return { key: false, end: body }
    case '-':
      return { key: null, end: body }
    case 'b':
      return convert(readText(text, body), (bytes) => Buffer.from(bytes, 'latin1'))
    case 'd':
      return convert(readNumber(text, body), (ms) => new Date(ms))
    case 'u':
      return readInstant(text, body)
    case 'm':
      return convert(readText(text, body), (digits) => new Decimal(digits))
    case 'a':
      return readItems(text, body)
    case 'o':
      return convert(readItems(text, body + 1), objectOf)
    default:
      throw new RangeError(`no key part starts at ${at}`)
  }
}

function convert<From>({ key, end }: ReadPart<From>, make: (from: From) => unknown): ReadPart {
  return { key: make(key), end }
}

function readText(text: string, at: number): ReadPart<string> {
  const end = text.indexOf('\0\x01', at)
  const key = text.slice(at, end)
  return { key: key.includes('\0') ? key.replaceAll('\0\x02', '\0') : key, end: end + 2 }
}

const float = new DataView(new ArrayBuffer(8))

function readNumber(text: string, at: number): ReadPart<number> {
  const isNegative = text.charCodeAt(at) < 0x80
  for (let i = 0; i < 8; i++) float.setUint8(i, text.charCodeAt(at + i) ^ (isNegative ? 0xff : 0))
  return { key: isNegative ? float.getFloat64(0) : Math.abs(float.getFloat64(0)), end: at + 8 }
}

function readInteger(text: string, at: number): ReadPart<bigint> {
  const { key: digits, end: start } = readNumber(text, at)
  const end = start + Math.abs(digits)
  const shifted = BigInt(text.slice(start, end))
  return { key: digits < 0 ? shifted - 10n ** BigInt(-digits) : shifted, end }
}

function readInstant(text: string, at: number): ReadPart<Instant> {
  const { key: epochMs, end } = readNumber(text, at)
  return { key: new Instant(epochMs, Number(text.slice(end, end + 3))), end: end + 3 }
}

function readItems(text: string, at: number): ReadPart<unknown[]> {
  const items: unknown[] = []
  let next = at
  while (text[next] !== '\0') {
    const { key, end } = readKeyPart(text, next)
    items.push(key)
    next = end
  }
  return { key: items, end: next + 1 }
}

/** From names and values in turn. */
function objectOf(items: unknown[]): object {
  return Object.fromEntries(items.flatMap((name, i) => (i % 2 === 0 ? [[name, items[i + 1]]] : [])))
}
