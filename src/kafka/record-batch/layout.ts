/** Where each field of a record batch's header starts. The format is Kafka's, magic 2. */
export const FIELD = {
  baseOffset: 0,
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  baseTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  producerEpoch: 51,
  baseSequence: 53,
  count: 57,
} as const

/** The bits of the header's `attributes`. */
export const ATTRIBUTE = {
  compression: 0x07,
  logAppendTime: 0x08,
  transactional: 0x10,
  control: 0x20,
} as const

/** The size of the header, after which the records start. */
export const HEADER_SIZE = 61

/** The bytes that the `length` field does not count: the base offset and itself. */
export const PREFIX_SIZE = 12

/** The only version of the format that Kafka 4 writes. */
export const MAGIC = 2

/** Reads a big-endian 64-bit integer, which is exact up to 2^53. */
export function readInt64(bytes: Buffer, at: number): number {
  return bytes.readInt32BE(at) * 2 ** 32 + bytes.readUInt32BE(at + 4)
}
