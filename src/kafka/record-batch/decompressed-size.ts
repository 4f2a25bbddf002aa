// The snappy and LZ4 decoders take no limit, so the size is read from the framing before they run.

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\x00', 'latin1')
const XERIAL_HEADER_SIZE = 16

/** The size that snappy data declares: one raw block, or the chunks that the Java client writes. */
export function snappySize(bytes: Buffer): number {
  if (!bytes.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return snappyBlockSize(bytes, 0)
  let size = 0
  for (let at = XERIAL_HEADER_SIZE; at < bytes.length; at += 4 + bytes.readUInt32BE(at)) {
    size += snappyBlockSize(bytes, at + 4)
  }
  return size
}

function snappyBlockSize(bytes: Buffer, start: number): number {
  let size = 0
  for (let i = 0; i < 5; i++) {
    const byte = bytes.readUInt8(start + i)
    size += (byte & 0x7f) * 128 ** i
    if (byte < 0x80) break
  }
  return size
}

const LZ4_FLAG = { dictionary: 0x01, contentSize: 0x08, blockChecksum: 0x10 }
const LZ4_MAX_RATIO = 255

/** The most that an LZ4 frame can decompress to. It is exact to one block where the blocks are full. */
export function lz4SizeBound(bytes: Buffer): number {
  const flags = bytes.readUInt8(4)
  const maxBlock = 4 ** (4 + ((bytes.readUInt8(5) >> 4) & 7))
  const checksum = flags & LZ4_FLAG.blockChecksum ? 4 : 0
  let at = 7 + (flags & LZ4_FLAG.contentSize ? 8 : 0) + (flags & LZ4_FLAG.dictionary ? 4 : 0)
  let size = 0
  for (;;) {
    const block = bytes.readUInt32LE(at) & 0x7fffffff
    if (block === 0) return size
    size += Math.min(maxBlock, block * LZ4_MAX_RATIO)
    at += 4 + block + checksum
  }
}
