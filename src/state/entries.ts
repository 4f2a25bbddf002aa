// The one format of changelog blobs and snapshot chunks: entries in key order, each written as
//   key length (uint32 LE) | value length (uint32 LE) | key | value
// A value of length 0 deletes its key. A key starts with its store's id (uint16 BE).

const HEADER_BYTES = 8

/** The range `[start, end)` of `bytes`. Spans are reused, because a `subarray` costs more than most keys. */
export interface Span {
  bytes: Buffer
  start: number
  end: number
}

export function spanOf(bytes: Buffer): Span {
  return { bytes, start: 0, end: bytes.length }
}

/** Returns the position after the copy. */
export function copySpan({ bytes, start, end }: Span, target: Uint8Array, at: number): number {
  // Below this size a loop is faster than the native call.
  if (end - start > 64) return at + bytes.copy(target, at, start, end)
  for (let i = start; i < end; i++) target[at++] = bytes[i]!
  return at
}

export function compareSpans(a: Span, b: Span): number {
  const shared = Math.min(a.end - a.start, b.end - b.start)
  for (let i = 0; i < shared; i++) {
    const difference = a.bytes[a.start + i]! - b.bytes[b.start + i]!
    if (difference !== 0) return difference
  }
  return a.end - a.start - (b.end - b.start)
}

export class EntryReader {
  readonly key: Span
  readonly value: Span

  constructor(entries: Buffer) {
    this.key = { bytes: entries, start: 0, end: 0 }
    this.value = { bytes: entries, start: 0, end: 0 }
  }

  next(): boolean {
    const { key, value } = this
    const at = value.end
    if (at === key.bytes.length) return false
    key.start = at + HEADER_BYTES
    key.end = key.start + key.bytes.readUInt32LE(at)
    value.start = key.end
    value.end = value.start + key.bytes.readUInt32LE(at + 4)
    return true
  }
}

export class EntryWriter {
  #bytes: Buffer
  length = 0

  constructor(expectedBytes: number) {
    this.#bytes = Buffer.allocUnsafe(expectedBytes)
  }

  add(key: Span, value: Span): void {
    const keyLength = key.end - key.start
    const valueLength = value.end - value.start
    const end = this.length + HEADER_BYTES + keyLength + valueLength
    if (end > this.#bytes.length) this.#bytes = Buffer.concat([this.finish()], 2 * end)
    const bytes = this.#bytes
    bytes.writeUInt32LE(keyLength, this.length)
    bytes.writeUInt32LE(valueLength, this.length + 4)
    this.length = copySpan(value, bytes, copySpan(key, bytes, this.length + HEADER_BYTES))
  }

  finish(): Buffer {
    return this.#bytes.subarray(0, this.length)
  }
}

/** Cuts entries into runs of at most `count`. */
export function splitEntries(entries: Buffer, count: number): Buffer[] {
  const runs: Buffer[] = []
  const reader = new EntryReader(entries)
  for (let start = 0; start < entries.length; start = reader.value.end) {
    for (let taken = 0; taken < count && reader.next(); ) taken++
    runs.push(entries.subarray(start, reader.value.end))
  }
  return runs
}

/** Merges one or more blobs, oldest first, into one in which each key has its newest value. */
export function mergeEntries(blobs: Buffer[]): Buffer {
  if (blobs.length === 1) return blobs[0]!
  const middle = blobs.length >> 1
  const older = new EntryReader(mergeEntries(blobs.slice(0, middle)))
  const newer = new EntryReader(mergeEntries(blobs.slice(middle)))
  const merged = new EntryWriter(older.key.bytes.length + newer.key.bytes.length)
  let hasOlder = older.next()
  let hasNewer = newer.next()
  while (hasOlder || hasNewer) {
    const order = !hasNewer ? -1 : !hasOlder ? 1 : compareSpans(older.key, newer.key)
    const first = order < 0 ? older : newer
    merged.add(first.key, first.value)
    if (order <= 0) hasOlder = older.next()
    if (order >= 0) hasNewer = newer.next()
  }
  return merged.finish()
}
