const EMPTY: Buffer = Buffer.alloc(0)

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength)
}

/** The range `[start, end)` of some bytes. Spans are reused, because a `subarray` costs more than most keys. */
export class Span {
  bytes: Buffer
  /** The same bytes, for reading four at a time. */
  view: DataView
  start = 0
  end: number

  constructor(bytes: Buffer = EMPTY) {
    this.bytes = bytes
    this.view = viewOf(bytes)
    this.end = bytes.byteLength
  }

  get length(): number {
    return this.end - this.start
  }

  /** Its bytes, in a buffer of their own. */
  copy(): Buffer {
    return Buffer.from(this.bytes.subarray(this.start, this.end))
  }

  /** Points this span at a range of other bytes. */
  set(bytes: Buffer, start: number, end: number): this {
    if (bytes !== this.bytes) {
      this.bytes = bytes
      this.view = viewOf(bytes)
    }
    this.start = start
    this.end = end
    return this
  }

  /** The same for bytes that already have a view. */
  within(owner: { bytes: Buffer; view: DataView }, start: number, end: number): this {
    // Storing a reference passes the collector's barrier, which costs more than this test.
    if (owner.view !== this.view) {
      this.bytes = owner.bytes
      this.view = owner.view
    }
    this.start = start
    this.end = end
    return this
  }
}

/** Above this length, a native copy is faster than a loop. */
const LONG_COPY = 384

// These loops take eight bytes at a time, and end on a word that overlaps the one before in place of a tail of
// single bytes. Once they are optimised, no BigInt is made.

/** Returns the position after the copy. The two ranges are the same or do not overlap. */
export function copySpan(source: Span, target: { bytes: Buffer; view: DataView }, at: number): number {
  const { view: from, start, end } = source
  const length = end - start
  const to = target.view
  if (length > LONG_COPY) {
    source.bytes.copy(target.bytes, at, start, end)
  } else if (length < 8) {
    for (let i = 0; i < length; i++) to.setUint8(at + i, from.getUint8(start + i))
  } else {
    for (let i = 0; i < length - 8; i += 8) to.setBigInt64(at + i, from.getBigInt64(start + i, true), true)
    to.setBigInt64(at + length - 8, from.getBigInt64(end - 8, true), true)
  }
  return at + length
}

export function equalBytes(
  a: DataView,
  aStart: number,
  b: DataView,
  bStart: number,
  length: number,
): boolean {
  if (length < 8) {
    for (let i = 0; i < length; i++) if (a.getUint8(aStart + i) !== b.getUint8(bStart + i)) return false
    return true
  }
  for (let i = 0; i < length - 8; i += 8) {
    if (a.getBigInt64(aStart + i, true) !== b.getBigInt64(bStart + i, true)) return false
  }
  return a.getBigInt64(aStart + length - 8, true) === b.getBigInt64(bStart + length - 8, true)
}

export function compareSpans(a: Span, b: Span): number {
  const shared = Math.min(a.end - a.start, b.end - b.start)
  let i = 0
  while (i + 4 <= shared && a.view.getInt32(a.start + i, true) === b.view.getInt32(b.start + i, true)) i += 4
  for (; i < shared; i++) {
    const difference = a.view.getUint8(a.start + i) - b.view.getUint8(b.start + i)
    if (difference !== 0) return difference
  }
  return a.end - a.start - (b.end - b.start)
}

/**
 * A 32-bit hash, in which a change to any one byte changes the result. On a few dozen bytes, a native hash
 * costs more to call than this costs to run.
 */
export function hashSpan({ view, start, end }: Span, seed: number): number {
  let hash = seed ^ (end - start)
  let i = start
  for (; i + 4 <= end; i += 4) hash = stir(hash ^ view.getInt32(i, true))
  let tail = 0
  if (end - start >= 4) tail = (view.getInt32(end - 4, true) >>> 8) >>> (8 * (3 - (end - i)))
  else for (; i < end; i++) tail = (tail << 8) | view.getUint8(i)
  return stir(stir(hash ^ tail))
}

function stir(value: number): number {
  const product = Math.imul(value, 0x9e3779b1)
  return product ^ (product >>> 15)
}
