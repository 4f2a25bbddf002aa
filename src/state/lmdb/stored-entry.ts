import { hash } from 'node:crypto'
import { copySpan, type Span } from '../entries.ts'

// LMDB limits a key's length and checks no bytes, so an entry is stored as
//   key:   the key; or, if that is long, its start and its SHA-256
//   value: value | the whole key and its length (uint32 LE), if that is long | checksum (int32 LE)

const LONG_KEY_BYTES = 480
const KEPT_KEY_BYTES = LONG_KEY_BYTES - 32

function isLong(key: Span): boolean {
  return key.end - key.start >= LONG_KEY_BYTES
}

/** Writes the key under which LMDB holds the entry, and returns the position after it. */
export function writeStoredKey(key: Span, target: Uint8Array, at: number): number {
  if (!isLong(key)) return copySpan(key, target, at)
  const whole = key.bytes.subarray(key.start, key.end)
  target.set(whole.subarray(0, KEPT_KEY_BYTES), at)
  target.set(hash('sha256', whole, 'buffer'), at + KEPT_KEY_BYTES)
  return at + LONG_KEY_BYTES
}

/** lmdb takes the range `[start, end)` of a buffer that has these fields, as it does from msgpackr. */
type Scratch = Buffer & { start: number; end: number }

let scratch = newScratch(4096)

function newScratch(size: number): Scratch {
  return Object.assign(Buffer.allocUnsafeSlow(size), { start: 0, end: 0 })
}

/** The value that LMDB holds for the entry, valid until the next call. */
export function storedValue(key: Span, value: Span): Buffer {
  const most = value.end - value.start + (key.end - key.start) + 8
  if (most > scratch.length) scratch = newScratch(2 * most)
  let at = copySpan(value, scratch, 0)
  if (isLong(key)) at = scratch.writeUInt32LE(key.end - key.start, copySpan(key, scratch, at))
  scratch.end = scratch.writeInt32LE(checksum(key, value), at)
  return scratch
}

/**
 * Narrows a stored value to the value, and points a long `key` at the whole key.
 * Throws if the entry is not as it was written.
 */
export function unwrapStored(key: Span, value: Span): void {
  value.end -= 4
  const expected = value.bytes.readInt32LE(value.end)
  if (isLong(key)) {
    key.bytes = value.bytes
    key.end = value.end - 4
    key.start = key.end - value.bytes.readUInt32LE(key.end)
    value.end = key.start
  }
  if (value.end < value.start || checksum(key, value) !== expected)
    throw new Error('an entry fails its checksum')
}

/** FNV-1a. On entries of a few dozen bytes, a native CRC costs more to call than this costs to run. */
function checksum(key: Span, value: Span): number {
  return fold(fold(0x811c9dc5 ^ (key.end - key.start), key), value)
}

function fold(sum: number, { bytes, start, end }: Span): number {
  for (let i = start; i < end; i++) sum = Math.imul(sum ^ bytes[i]!, 0x01000193)
  return sum
}
