import type { Header, RecordCursor } from '../../engine/ports/log.ts'
import { FieldReader } from './field-reader.ts'
import { ATTRIBUTE, FIELD, readInt64 } from './layout.ts'

const noHeaders = (): Header[] => []

/** Walks the decompressed records of one batch. */
export class BatchCursor extends FieldReader implements RecordCursor {
  // These start as doubles, so that the object keeps its shape when a value outgrows a small integer.
  offset = Number.NaN
  timestamp = Number.NaN
  keyStart = -1
  keyEnd = 0
  valueStart = -1
  valueEnd = 0

  private remaining: number
  private offsetDelta = -1
  private readonly header: Buffer
  private readonly firstOffsetDelta: number
  private readonly lastOffsetDelta: number
  private readonly baseTimestamp: number = Number.NaN
  private readonly logAppendTime: boolean

  constructor(header: Buffer, records: Buffer, from: number, origin: string) {
    super(records, origin, readInt64(header, FIELD.baseOffset))
    this.header = header
    this.remaining = header.readInt32BE(FIELD.count)
    this.lastOffsetDelta = header.readInt32BE(FIELD.lastOffsetDelta)
    this.firstOffsetDelta = Math.min(Math.max(from - this.baseOffset, 0), this.lastOffsetDelta + 1) | 0
    this.logAppendTime = (header.readInt16BE(FIELD.attributes) & ATTRIBUTE.logAppendTime) !== 0
    this.baseTimestamp = readInt64(header, this.logAppendTime ? FIELD.maxTimestamp : FIELD.baseTimestamp)
  }

  next(): boolean {
    while (this.remaining > 0) {
      this.remaining--
      this.readRecord()
      if (this.offsetDelta >= this.firstOffsetDelta) return true
    }
    if (this.position !== this.bytes.length) throw this.malformed('bytes follow its last record')
    return false
  }

  keepHeaders(): () => Header[] {
    if (this.bytes[this.valueEnd] === 0) return noHeaders
    // A string is the cheapest copy that there is.
    const encoded = this.bytes.toString('latin1', this.valueEnd, this.position)
    return () => new FieldReader(Buffer.from(encoded, 'latin1'), this.origin, this.baseOffset).readHeaders()
  }

  private readRecord(): void {
    const length = this.readVarint()
    const end = this.position + length
    if (length < 0 || end > this.bytes.length) throw this.malformed('a record runs past its end')
    this.position++ // A record's attributes are unused.

    const timestamp = this.readTimestamp()
    this.timestamp = this.logAppendTime ? this.baseTimestamp : timestamp

    const offsetDelta = this.readVarint()
    if (offsetDelta <= this.offsetDelta || offsetDelta > this.lastOffsetDelta) {
      throw this.malformed('its offsets are out of order')
    }
    this.offsetDelta = offsetDelta
    this.offset = this.baseOffset + offsetDelta

    this.keyStart = this.skipField(end)
    this.keyEnd = this.position
    this.valueStart = this.skipField(end)
    this.valueEnd = this.position
    if (this.position === end) throw this.malformed('a record lacks its number of headers')
    this.position = end
  }

  /** The delta is a 64-bit varint. With its sign taken off first, a double holds it exactly up to 2^53. */
  private readTimestamp(): number {
    const start = this.position
    const first = this.readByte()
    let magnitude = (first & 0x7f) >> 1
    for (let byte = first, scale = 64; byte >= 0x80; scale *= 128) {
      if (this.position - start === 10) throw this.malformed('a timestamp is too long')
      byte = this.readByte()
      magnitude += (byte & 0x7f) * scale
    }
    if (this.position - start > 7) return this.wideTimestamp(start)
    return first & 1 ? this.baseTimestamp - magnitude - 1 : this.baseTimestamp + magnitude
  }

  /** A first record dated beyond 2^53, as by a clock in nanoseconds, must not round its neighbours' times. */
  private wideTimestamp(start: number): number {
    let zigzag = 0n
    for (let at = this.position - 1; at >= start; at--)
      zigzag = (zigzag << 7n) | BigInt(this.bytes[at]! & 0x7f)
    const delta = (zigzag >> 1n) ^ -(zigzag & 1n)
    return Number(BigInt.asIntN(64, this.header.readBigInt64BE(FIELD.baseTimestamp) + delta))
  }
}
