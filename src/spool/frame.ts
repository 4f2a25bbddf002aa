import { crc32c } from '@node-rs/crc32'
import { pack, unpack } from 'msgpackr'
import { MillraceError } from '../error.ts'
import { FIELD, PREFIX_SIZE } from '../kafka/record-batch/layout.ts'
import { RecordBatch } from '../kafka/record-batch/read.ts'
import { SEAL_BYTES, type SpoolKey } from './key.ts'

export const MAGIC: Buffer = Buffer.from('MRSP')
export const VERSION = 1
/** No header of any version is longer. */
export const MAX_HEADER_BYTES = 1024

/** Every version keeps the first three fields after the magic, so that a newer one is not taken for damage. */
const AT = { headerCrc: 4, version: 8, headerBytes: 10, payloadBytes: 12, payloadCrc: 16, description: 20 }

/** What a frame says of its records. */
export interface Description {
  cluster: string
  /** The topic's id. */
  id: string
  partition: number
  /** The topic was found to have no more partitions than this after the fetch. 0 if that was not checked. */
  maxPartitions: number
  /** It covers the offsets in `[from, next)`, with any aborted records and markers among them. */
  from: number
  next: number
  records: number
  spooledAt: number
}

export interface FrameHeader extends Description {
  keyId: string | null
  /** The size of the whole frame. */
  bytes: number
}

/** A frame of whole record batches, for `position` in a segment. */
export function encodeFrame(
  description: Description,
  batches: Buffer[],
  position: number,
  key: SpoolKey | undefined,
): Buffer {
  const { cluster, id, partition, maxPartitions, from, next, records, spooledAt } = description
  const packed = pack([
    cluster,
    id,
    partition,
    maxPartitions,
    from,
    next,
    records,
    spooledAt,
    key?.id ?? null,
  ])
  const headerBytes = AT.description + packed.length
  const payloadBytes = batches.reduce((sum, batch) => sum + batch.length, key ? SEAL_BYTES : 0)
  const frame = Buffer.allocUnsafeSlow(headerBytes + payloadBytes)
  const payload = frame.subarray(headerBytes)
  batches.reduce((at, batch) => at + batch.copy(payload, at), 0)
  key?.seal(payload, packed)
  frame.set(MAGIC)
  frame.writeUInt16BE(VERSION, AT.version)
  frame.writeUInt16BE(headerBytes, AT.headerBytes)
  frame.writeUInt32BE(payloadBytes, AT.payloadBytes)
  frame.writeUInt32BE(crc32c(payload), AT.payloadCrc)
  frame.set(packed, AT.description)
  frame.writeUInt32BE(headerCrc(frame, position), AT.headerCrc)
  return frame
}

/** The header at the start of `bytes`, which lie at `position` in their segment, if it is whole and sound. */
export function readHeader(bytes: Buffer, position: number): FrameHeader | undefined {
  if (bytes.length < AT.description || !MAGIC.equals(bytes.subarray(0, MAGIC.length))) return undefined
  const headerBytes = bytes.readUInt16BE(AT.headerBytes)
  if (headerBytes < AT.description || headerBytes > bytes.length) return undefined
  if (bytes.readUInt32BE(AT.headerCrc) !== headerCrc(bytes, position)) return undefined
  const version = bytes.readUInt16BE(AT.version)
  if (version !== VERSION) {
    const message = `The spool has format ${version}, and this Millrace reads format ${VERSION}. Let the release that wrote it catch up first.`
    throw new MillraceError('SPOOL_VERSION', message)
  }
  const [cluster, id, partition, maxPartitions, from, next, records, spooledAt, keyId] = unpack(
    bytes.subarray(AT.description, headerBytes),
  )
  const size = headerBytes + bytes.readUInt32BE(AT.payloadBytes)
  return { cluster, id, partition, maxPartitions, from, next, records, spooledAt, keyId, bytes: size }
}

/** Whether the payload of a frame with a sound header matches its checksum. This needs no key. */
export function isWhole(frame: Buffer): boolean {
  return crc32c(frame.subarray(frame.readUInt16BE(AT.headerBytes))) === frame.readUInt32BE(AT.payloadCrc)
}

/** The batches of a frame with a sound header, or nothing if it is damaged. Without a key they are views of it. */
export function openFrame(frame: Buffer, key: SpoolKey | undefined): RecordBatch[] | undefined {
  if (!isWhole(frame)) return undefined
  const headerBytes = frame.readUInt16BE(AT.headerBytes)
  const stored = frame.subarray(headerBytes)
  const batches: RecordBatch[] = []
  try {
    const payload = key ? key.open(stored, frame.subarray(AT.description, headerBytes)) : stored
    for (let at = 0; at < payload.length; at += batches.at(-1)!.size) {
      const end = at + PREFIX_SIZE + payload.readInt32BE(at + FIELD.length)
      // Each batch was verified before it was spooled, and the frame's checksum covers it since.
      batches.push(new RecordBatch(payload.subarray(at, end), 'the spool'))
    }
    if (key && batches.length > 0) batches.at(-1)!.freesBuffer = payload.length === payload.buffer.byteLength
  } catch {
    return undefined
  }
  return batches
}

/** It starts from the frame's position, so that a copy of a frame inside a record is not taken for one. */
function headerCrc(frame: Buffer, position: number): number {
  return crc32c(frame.subarray(AT.version, frame.readUInt16BE(AT.headerBytes)), position >>> 0)
}
