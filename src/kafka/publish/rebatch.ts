import { Trouble } from '../../error.ts'
import { type AddressedBatch, compactBatch, FULL_BATCH_BYTES } from '../../outbox/encoded-output.ts'
import { encodeRuns, type OutputRecord } from '../record-batch/encode.ts'
import { HEADER_SIZE } from '../record-batch/layout.ts'
import { readBatch } from '../record-batch/read.ts'

/** Encoding a batch of this size again costs about as much as the request that it would need to itself. */
const SMALL_BYTES = 4096

/**
 * One partition's batches as they are sent. A request takes only one of them, so neighbours that are small are
 * joined. One that has come to pass the topic's limit since its commit is cut anew.
 */
export function rebatch(batches: AddressedBatch[], maxBatchBytes: number): Buffer[] {
  const { topic, partition } = batches[0]!
  const origin = `the outbox for partition ${partition} of the topic "${topic}"`
  const groups: Buffer[][] = []
  for (const { batch } of batches) {
    const last = groups.at(-1)
    if (last && last[0]!.length < SMALL_BYTES && batch.length < SMALL_BYTES) last.push(batch)
    else groups.push([batch])
  }
  return groups.flatMap((group) => {
    // It is checked here, because signing it would give damaged bytes a right checksum.
    if (group.length === 1 && group[0]!.length <= maxBatchBytes) return readBatch(group[0]!, origin).bytes
    return encodeRuns(recordsOf(group, origin), Math.min(maxBatchBytes, FULL_BATCH_BYTES)).map((run) => {
      const batch = compactBatch(run)
      if (batch.length > maxBatchBytes) throw outgrown(topic, HEADER_SIZE + run.records.length, maxBatchBytes)
      return batch
    })
  })
}

function* recordsOf(batches: Buffer[], origin: string): Generator<OutputRecord> {
  for (const batch of batches) {
    const cursor = readBatch(batch, origin).open(0)
    const field = (start: number, end: number): Buffer | null =>
      start < 0 ? null : cursor.bytes.subarray(start, end)
    while (cursor.next()) {
      const key = field(cursor.keyStart, cursor.keyEnd)
      const value = field(cursor.valueStart, cursor.valueEnd)
      yield { key, value, timestamp: cursor.timestamp, headers: cursor.keepHeaders()() }
    }
  }
}

function outgrown(topic: string, size: number, limit: number): Trouble {
  return new Trouble(
    'OUTPUT_REFUSED',
    `A committed record takes ${size} bytes, and the topic "${topic}" now takes only ${limit}. ` +
      'Raise its max.message.bytes until the outbox has been published.',
  )
}
