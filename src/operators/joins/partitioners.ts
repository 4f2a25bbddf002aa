import { crc32 } from 'node:zlib'
import { partitionOf } from '../../state/partition-of.ts'
import { Span } from '../../state/span.ts'

/** What the Java client uses, and so Millrace. */
export const JAVA = 'murmur2'

/** The hashes by which common clients place a key. */
export const PARTITIONERS: Record<string, (key: Buffer, partitions: number) => number> = {
  [JAVA]: (key, partitions) => partitionOf(new Span(key), partitions),
  // librdkafka, and so the Python, Go and .NET clients of Confluent.
  CRC32: (key, partitions) => crc32(key) % partitions,
  // Sarama.
  'FNV-1a': (key, partitions) =>
    Math.abs(key.reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193), 0x811c9dc5 | 0) % partitions),
}
