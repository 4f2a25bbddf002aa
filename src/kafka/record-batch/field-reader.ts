import type { Header } from '../../engine/ports/log.ts'
import type { Halt } from '../../error.ts'
import { badBatch } from './bad-batch.ts'

/** Reads the varints and length-prefixed fields that records are made of. */
export class FieldReader {
  readonly bytes: Buffer
  protected position = 0
  protected readonly origin: string
  // It starts as a double, so that the object keeps its shape when an offset outgrows a small integer.
  protected readonly baseOffset: number = Number.NaN

  /** `origin` and `baseOffset` name the batch in errors. */
  constructor(bytes: Buffer, origin: string, baseOffset: number) {
    this.bytes = bytes
    this.origin = origin
    this.baseOffset = baseOffset
  }

  readHeaders(): Header[] {
    const headers: Header[] = []
    const count = this.readVarint()
    if (count < 0) throw this.malformed('a record has a negative number of headers')
    while (headers.length < count) {
      const key = this.readHeaderField()
      if (key === null) throw this.malformed('a header has no key')
      headers.push({ key: key.toString(), value: this.readHeaderField() })
    }
    return headers
  }

  /** Steps over a length and its bytes. Returns where they start, or -1 for null. */
  protected skipField(limit: number): number {
    const length = this.readVarint()
    const start = this.position
    const end = length < 0 ? start : start + length
    if (end > limit) throw this.malformed('a field runs past the end of its record')
    this.position = end
    return length < 0 ? -1 : start
  }

  protected readByte(): number {
    if (this.position >= this.bytes.length) throw this.malformed('it ends inside a record')
    return this.bytes[this.position++]!
  }

  protected readVarint(): number {
    let byte = this.readByte()
    let zigzag = byte & 0x7f
    for (let shift = 7; byte >= 0x80; shift += 7) {
      if (shift > 28) throw this.malformed('a number is too long')
      byte = this.readByte()
      zigzag |= (byte & 0x7f) << shift
    }
    return (zigzag >>> 1) ^ -(zigzag & 1)
  }

  protected malformed(reason: string): Halt {
    return badBatch(this.origin, this.baseOffset, reason)
  }

  private readHeaderField(): Buffer | null {
    const start = this.skipField(this.bytes.length)
    return start < 0 ? null : this.bytes.subarray(start, this.position)
  }
}
