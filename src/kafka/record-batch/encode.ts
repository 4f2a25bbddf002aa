import { crc32c } from '@node-rs/crc32'
import type { Header } from '../../engine/ports/log.ts'
import { MillraceError } from '../../error.ts'
import { CODECS, COMPRESSIONS, type Compression } from './compression.ts'
import { ATTRIBUTE, FIELD, HEADER_SIZE, MAGIC, PREFIX_SIZE } from './layout.ts'

/** A record to be written. */
export interface OutputRecord {
  key: Buffer | null
  value: Buffer | null
  /** Whole milliseconds since the epoch, or -1 for none. */
  timestamp: number
  headers?: Header[] | undefined
}

/** Who writes a batch, so that a broker can drop a duplicate of it. */
export interface Producer {
  id: bigint
  epoch: number
  /** The sequence number of the batch's first record. */
  sequence: number
  transactional?: boolean
}

/** How a batch is written. By default it starts at offset 0, uncompressed and from no producer. */
export interface EncodeOptions {
  baseOffset?: number
  compression?: Compression
  producer?: Producer
}

const NO_PRODUCER: Producer = { id: -1n, epoch: -1, sequence: -1 }
const NO_HEADERS: Header[] = []

/** Encodes one or more records as a batch with consecutive offsets. */
export function encodeBatch(records: OutputRecord[], options: EncodeOptions = {}): Buffer {
  const { baseOffset = 0, compression = 'none', producer = NO_PRODUCER } = options
  const maxTimestamp = latestTimestamp(records)
  let batch = encodeRecords(records)
  if (compression !== 'none') {
    const compressed = CODECS[compression].compress(batch.subarray(HEADER_SIZE))
    batch = Buffer.concat([batch.subarray(0, HEADER_SIZE), compressed])
  }
  const attributes =
    COMPRESSIONS.indexOf(compression) | (producer.transactional ? ATTRIBUTE.transactional : 0)
  batch.writeBigInt64BE(BigInt(baseOffset), FIELD.baseOffset)
  batch.writeInt32BE(batch.length - PREFIX_SIZE, FIELD.length)
  batch.writeInt32BE(-1, FIELD.leaderEpoch)
  batch.writeInt8(MAGIC, FIELD.magic)
  batch.writeInt16BE(attributes, FIELD.attributes)
  batch.writeInt32BE(records.length - 1, FIELD.lastOffsetDelta)
  batch.writeBigInt64BE(BigInt(records[0]!.timestamp), FIELD.baseTimestamp)
  batch.writeBigInt64BE(BigInt(maxTimestamp), FIELD.maxTimestamp)
  batch.writeBigInt64BE(producer.id, FIELD.producerId)
  batch.writeInt16BE(producer.epoch, FIELD.producerEpoch)
  batch.writeInt32BE(producer.sequence, FIELD.baseSequence)
  batch.writeInt32BE(records.length, FIELD.count)
  batch.writeUInt32BE(crc32c(batch.subarray(FIELD.attributes)), FIELD.crc)
  return batch
}

function latestTimestamp(records: OutputRecord[]): number {
  if (records.length === 0)
    throw new MillraceError('EMPTY_BATCH', 'A record batch needs at least one record.')
  let latest = -1
  for (const { timestamp } of records) {
    if (!Number.isSafeInteger(timestamp) || timestamp < -1) {
      const message = `The timestamp ${timestamp} cannot be written. Give whole milliseconds since 1970.`
      throw new MillraceError('BAD_TIMESTAMP', message)
    }
    latest = Math.max(latest, timestamp)
  }
  return latest
}

/** The records, behind room for the header. */
function encodeRecords(records: OutputRecord[]): Buffer {
  const baseTimestamp = records[0]!.timestamp
  const sizes = records.map((record, index) => recordSize(record, record.timestamp - baseTimestamp, index))
  const bytes = Buffer.allocUnsafe(sizes.reduce((sum, size) => sum + varintSize(size) + size, HEADER_SIZE))
  let at = HEADER_SIZE
  for (let index = 0; index < records.length; index++) {
    const { key, value, timestamp, headers = NO_HEADERS } = records[index]!
    at = writeVarint(bytes, at, sizes[index]!)
    bytes[at++] = 0
    at = writeVarint(bytes, at, timestamp - baseTimestamp)
    at = writeVarint(bytes, at, index)
    at = writeField(bytes, at, key)
    at = writeField(bytes, at, value)
    at = writeVarint(bytes, at, headers.length)
    for (const header of headers) {
      at = writeField(bytes, at, Buffer.from(header.key))
      at = writeField(bytes, at, header.value)
    }
  }
  return bytes
}

function recordSize(record: OutputRecord, timestampDelta: number, offsetDelta: number): number {
  const { key, value, headers = NO_HEADERS } = record
  let size = 1 + varintSize(timestampDelta) + varintSize(offsetDelta) + varintSize(headers.length)
  for (const header of headers) size += fieldSize(Buffer.from(header.key)) + fieldSize(header.value)
  return size + fieldSize(key) + fieldSize(value)
}

function fieldSize(field: Buffer | null): number {
  return field === null ? 1 : varintSize(field.length) + field.length
}

function writeField(bytes: Buffer, at: number, field: Buffer | null): number {
  if (field === null) return writeVarint(bytes, at, -1)
  const start = writeVarint(bytes, at, field.length)
  bytes.set(field, start)
  return start + field.length
}

function varintSize(value: number): number {
  const magnitude = value < 0 ? -value - 1 : value
  let size = 1
  for (let limit = 64; magnitude >= limit; limit *= 128) size++
  return size
}

/** Zigzag, by arithmetic and with the sign kept apart, so that it is exact up to 2^53 and not just 2^31. */
function writeVarint(bytes: Buffer, start: number, value: number): number {
  const magnitude = value < 0 ? -value - 1 : value
  let at = start
  let byte = ((magnitude & 0x3f) << 1) | (value < 0 ? 1 : 0)
  for (let rest = Math.floor(magnitude / 64); rest > 0; rest = Math.floor(rest / 128)) {
    bytes[at++] = byte | 0x80
    byte = rest & 0x7f
  }
  bytes[at] = byte
  return at + 1
}
