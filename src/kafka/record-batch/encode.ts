import { crc32c } from '@node-rs/crc32'
import type { Header } from '../../engine/ports/log.ts'
import { MillraceError } from '../../error.ts'
import { Span } from '../../state/span.ts'
import { CODECS, COMPRESSIONS, type Compression } from './compression.ts'
import { ATTRIBUTE, FIELD, HEADER_SIZE, MAGIC, PREFIX_SIZE } from './layout.ts'
import { BatchWriter, fieldsSize, type Run } from './writer.ts'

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

/** Encodes one or more records as a batch with consecutive offsets. */
export function encodeBatch(records: OutputRecord[], options: EncodeOptions = {}): Buffer {
  const [run] = encodeRuns(records, Number.POSITIVE_INFINITY)
  if (run === undefined) throw new MillraceError('EMPTY_BATCH', 'A record batch needs at least one record.')
  return sealBatch(run, options)
}

/** Encodes records for batches of up to `limit` bytes. */
export function encodeRuns(records: Iterable<OutputRecord>, limit: number): Run[] {
  const writer = new BatchWriter()
  for (const record of records) {
    const { timestamp, headers = [] } = record
    const key = record.key && new Span(record.key)
    const value = record.value && new Span(record.value)
    writer.append(key, value, timestamp, headers, fieldsSize(key, value, headers), limit)
  }
  return writer.runs()
}

/** Copies a run behind its header. */
export function sealBatch(run: Run, options: EncodeOptions = {}): Buffer {
  const { baseOffset = 0, compression = 'none', producer = NO_PRODUCER } = options
  const records = CODECS[compression].compress(run.records)
  const batch = Buffer.allocUnsafe(HEADER_SIZE + records.length)
  batch.set(records, HEADER_SIZE)
  batch.writeBigInt64BE(BigInt(baseOffset), FIELD.baseOffset)
  batch.writeInt32BE(batch.length - PREFIX_SIZE, FIELD.length)
  batch.writeInt32BE(-1, FIELD.leaderEpoch)
  batch.writeInt8(MAGIC, FIELD.magic)
  batch.writeInt16BE(COMPRESSIONS.indexOf(compression), FIELD.attributes)
  batch.writeInt32BE(run.count - 1, FIELD.lastOffsetDelta)
  batch.writeBigInt64BE(BigInt(run.baseTimestamp), FIELD.baseTimestamp)
  batch.writeBigInt64BE(BigInt(run.maxTimestamp), FIELD.maxTimestamp)
  batch.writeInt32BE(run.count, FIELD.count)
  signBatch(batch, producer)
  return batch
}

/** Puts a producer in a batch's header, and renews the checksum. */
export function signBatch(batch: Buffer, producer: Producer): void {
  const others = batch.readInt16BE(FIELD.attributes) & ~ATTRIBUTE.transactional
  batch.writeInt16BE(others | (producer.transactional ? ATTRIBUTE.transactional : 0), FIELD.attributes)
  batch.writeBigInt64BE(producer.id, FIELD.producerId)
  batch.writeInt16BE(producer.epoch, FIELD.producerEpoch)
  batch.writeInt32BE(producer.sequence, FIELD.baseSequence)
  batch.writeUInt32BE(crc32c(batch.subarray(FIELD.attributes)), FIELD.crc)
}
