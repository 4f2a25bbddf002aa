import { crc32c } from '@node-rs/crc32'
import type { InputBatch, RecordCursor } from '../../engine/ports/log.ts'
import { messageOf } from '../../error.ts'
import { free } from '../../state/free.ts'
import { badBatch } from './bad-batch.ts'
import { CODECS, COMPRESSIONS } from './compression.ts'
import { BatchCursor } from './cursor.ts'
import { ATTRIBUTE, FIELD, HEADER_SIZE, MAGIC, PREFIX_SIZE, readInt64 } from './layout.ts'

/** A record batch whose checksum has been verified, as by `readBatch`. */
export class RecordBatch implements InputBatch {
  /** The whole batch as it is encoded, which `readBatch` takes again. */
  readonly bytes: Buffer
  readonly baseOffset: number
  readonly nextOffset: number
  readonly records: number
  readonly size: number
  readonly attributes: number
  /** Set on the last of the batches that have an allocation to themselves. */
  freesBuffer = false
  /** How that allocation is freed. */
  free: (bytes: Buffer) => void = free
  private readonly origin: string

  constructor(bytes: Buffer, origin: string) {
    this.baseOffset = readInt64(bytes, FIELD.baseOffset)
    this.bytes = bytes
    this.nextOffset = this.baseOffset + bytes.readInt32BE(FIELD.lastOffsetDelta) + 1
    this.records = bytes.readInt32BE(FIELD.count)
    this.size = bytes.length
    this.attributes = bytes.readInt16BE(FIELD.attributes)
    this.origin = origin
  }

  open(from: number): RecordCursor {
    return new BatchCursor(this.bytes, this.decompress(), from, this.origin)
  }

  /** Left to the collector, fetched bytes cause a full collection every 64 MB, and a tenth of all CPU time. */
  release(): void {
    if (this.freesBuffer) this.free(this.bytes)
  }

  private decompress(): Buffer {
    const records = this.bytes.subarray(HEADER_SIZE)
    // The log cleaner leaves empty batches that still name a compression.
    if (records.length === 0) return records
    const id = this.attributes & ATTRIBUTE.compression
    const compression = COMPRESSIONS[id]
    if (!compression) throw badBatch(this.origin, this.baseOffset, `its compression type ${id} is unknown`)
    try {
      return CODECS[compression].decompress(records)
    } catch (error) {
      const reason = `${compression} cannot decompress it (${messageOf(error)})`
      throw badBatch(this.origin, this.baseOffset, reason)
    }
  }
}

/** Checks one whole batch, without copying it. Throws a `Halt` that names `origin` if it is damaged. */
export function readBatch(bytes: Buffer, origin = 'the log'): RecordBatch {
  const fault = faultOf(bytes)
  if (fault)
    throw badBatch(origin, bytes.length < PREFIX_SIZE ? -1 : readInt64(bytes, FIELD.baseOffset), fault)
  return new RecordBatch(bytes, origin)
}

function faultOf(bytes: Buffer): string | undefined {
  const magic = bytes[FIELD.magic] ?? MAGIC
  if (magic !== MAGIC)
    return `it has message format ${magic}, and only format 2 (Kafka 0.11 and later) is read`
  if (bytes.length < HEADER_SIZE || bytes.readInt32BE(FIELD.length) !== bytes.length - PREFIX_SIZE) {
    return 'its length is wrong'
  }
  if (crc32c(bytes.subarray(FIELD.attributes)) !== bytes.readUInt32BE(FIELD.crc)) {
    return 'its checksum does not match'
  }
  if (bytes.readInt32BE(FIELD.count) < 0 || bytes.readInt32BE(FIELD.lastOffsetDelta) < 0) {
    return 'its number of records is negative'
  }
  return undefined
}
