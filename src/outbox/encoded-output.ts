import { type EncodeOptions, sealBatch } from '../kafka/record-batch/encode.ts'
import { FIELD, HEADER_SIZE, PREFIX_SIZE } from '../kafka/record-batch/layout.ts'
import type { Run } from '../kafka/record-batch/writer.ts'

/** A record batch from no producer, at offset 0, and where it goes. */
export interface AddressedBatch {
  topic: string
  partition: number
  batch: Buffer
}

/** Below this, setting up the compressor costs more than the bytes that it saves. */
const MIN_COMPRESSED_BYTES = 2048
const COMPRESSED: EncodeOptions = { compression: 'zstd' }

/** Batches are cut at this size even where the topic takes more, since readers hold them whole. */
export const FULL_BATCH_BYTES: number = 512 * 1024

/** A batch that is compressed where that pays, and so is never larger than its run was cut to be. */
export function compactBatch(run: Run): Buffer {
  if (run.records.length < MIN_COMPRESSED_BYTES) return sealBatch(run)
  const compressed = sealBatch(run, COMPRESSED)
  return compressed.length < HEADER_SIZE + run.records.length ? compressed : sealBatch(run)
}

/** For each batch: the length of its topic's name (one byte), the name, the partition (int32), the batch. */
export function encodeOutput(batches: AddressedBatch[]): Buffer {
  const size = batches.reduce((sum, { topic, batch }) => sum + 5 + Buffer.byteLength(topic) + batch.length, 0)
  // Not from the pool, all of which would be copied to the Kafka thread.
  const encoded = Buffer.allocUnsafeSlow(size)
  let at = 0
  for (const { topic, partition, batch } of batches) {
    at = encoded.writeUInt8(Buffer.byteLength(topic), at)
    at = encoded.writeInt32BE(partition, at + encoded.write(topic, at))
    at += batch.copy(encoded, at)
  }
  return encoded
}

/** The batches share the memory of `encoded`. Those of one partition are in order. */
export function decodeOutput(encoded: Buffer): AddressedBatch[] {
  const batches: AddressedBatch[] = []
  for (let at = 0; at < encoded.length; ) {
    const nameEnd = at + 1 + encoded.readUInt8(at)
    const topic = encoded.toString('utf8', at + 1, nameEnd)
    const start = nameEnd + 4
    at = start + PREFIX_SIZE + encoded.readUInt32BE(start + FIELD.length)
    batches.push({ topic, partition: encoded.readInt32BE(nameEnd), batch: encoded.subarray(start, at) })
  }
  return batches
}
