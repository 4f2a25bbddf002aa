import type { Header } from '../engine/ports/log.ts'
import type { TopicFormats } from '../plan/topic-formats.ts'
import type { Partition } from './partition.ts'

/** A record of a topic, read through its formats. */
export interface DecodedRecord<K = unknown, V = unknown> {
  key: K
  /** `null` for a tombstone. */
  value: V
  /** Its timestamp, in epoch milliseconds. */
  time: number
  headers: Header[]
  partition: number
  offset: number
}

/** All records of a topic, partition by partition. */
export function* decodedRecords(
  partitions: readonly Partition[],
  formats: TopicFormats,
): Generator<DecodedRecord> {
  for (const [partition, stored] of partitions.entries()) {
    for (let next = 0; next < stored.end; ) {
      const batch = stored.batchAt(next)
      for (const record = batch.open(next); record.next(); ) {
        const { bytes, keyStart, valueStart, offset, timestamp: time } = record
        const key = keyStart < 0 ? null : formats.key.decode(bytes, keyStart, record.keyEnd)
        const value = valueStart < 0 ? null : formats.value.decode(bytes, valueStart, record.valueEnd)
        yield { key, value, time, headers: record.keepHeaders()(), partition, offset }
      }
      next = batch.nextOffset
    }
  }
}
