import { hash } from 'node:crypto'
import { ByteWriter } from '../byte-writer.ts'
import { SORTED_KEY_BYTES } from '../disk.ts'
import { hashSpan, type Span } from '../span.ts'

// LMDB limits a key's length and checks no bytes, so an entry is stored as
//   key:   the key; or, if that is long, its start and its SHA-256
//   value: value | the whole key and its length (int32 BE), if that is long | checksum (int32 BE)

const LONG_KEY_BYTES = SORTED_KEY_BYTES + 32

/** Writes the key under which LMDB holds the entry, and returns the position after it. */
export function writeStoredKey(key: Span, target: Buffer, at: number): number {
  if (key.length < LONG_KEY_BYTES) {
    for (let i = 0; i < key.length; i++) target[at + i] = key.view.getUint8(key.start + i)
    return at + key.length
  }
  const whole = key.bytes.subarray(key.start, key.end)
  target.set(whole.subarray(0, SORTED_KEY_BYTES), at)
  target.set(hash('sha256', whole, 'buffer'), at + SORTED_KEY_BYTES)
  return at + LONG_KEY_BYTES
}

/** lmdb takes the range `[start, end)` of a buffer that has these fields, as it does from msgpackr. */
type Ranged = Buffer & { start: number; end: number }

// lmdb takes such a buffer to start where its memory does, which holds for any too large for Node's pool.
const stored = new ByteWriter(Buffer.poolSize)

/** The value that LMDB holds for the entry, valid until the next call. */
export function storedValue(key: Span, value: Span): Buffer {
  stored.length = 0
  stored.append(value)
  if (key.length >= LONG_KEY_BYTES) {
    stored.append(key)
    stored.appendInt32(key.length)
  }
  stored.appendInt32(checksum(key, value))
  const ranged = stored.bytes as Ranged
  ranged.start = 0
  ranged.end = stored.length
  return ranged
}

/** Narrows a stored value to the value, and points a long `key` at the whole key. Throws if either has changed. */
export function unwrapStored(key: Span, value: Span): void {
  value.end -= 4
  const expected = value.view.getInt32(value.end)
  if (key.length >= LONG_KEY_BYTES) {
    const keyEnd = value.end - 4
    value.end = keyEnd - value.view.getInt32(keyEnd)
    key.within(value, value.end, keyEnd)
  }
  if (value.length < 0 || checksum(key, value) !== expected) throw new Error('an entry fails its checksum')
}

function checksum(key: Span, value: Span): number {
  return hashSpan(value, hashSpan(key, 1))
}
