import { copySpan, type Span, viewOf } from './span.ts'

/** Bytes that grow at their end. `bytes` and `view` are replaced when they do. */
export class ByteWriter {
  bytes: Buffer
  view: DataView
  length = 0

  constructor(capacity: number) {
    this.bytes = Buffer.allocUnsafe(capacity)
    this.view = viewOf(this.bytes)
  }

  /** Makes room for `count` more bytes. */
  reserve(count: number): void {
    if (this.length + count > this.bytes.length) this.#grow(this.length + count)
  }

  append(span: Span): void {
    this.reserve(span.length)
    this.length = copySpan(span, this, this.length)
  }

  /** Big-endian, as on Postgres's wire. */
  appendInt32(value: number): void {
    this.reserve(4)
    this.view.setInt32(this.length, value)
    this.length += 4
  }

  finish(): Buffer {
    return this.bytes.subarray(0, this.length)
  }

  #grow(needed: number): void {
    // Memory that is never written costs nothing, so doubling wastes none.
    const grown = Buffer.allocUnsafe(2 * needed)
    this.bytes.copy(grown, 0, 0, this.length)
    this.bytes = grown
    this.view = viewOf(grown)
  }
}
