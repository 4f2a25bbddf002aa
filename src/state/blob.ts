import { constants, zstdCompressSync, zstdDecompressSync } from 'node:zlib'
import { Halt, messageOf } from '../error.ts'

const params = { [constants.ZSTD_c_compressionLevel]: 1, [constants.ZSTD_c_checksumFlag]: 1 }
const SIZE_BYTES = 4

/** Entries as the ledger holds them: their size (uint32 LE), then one Zstandard frame with a checksum. */
export function compress(entries: Buffer): Buffer {
  const size = Buffer.allocUnsafe(SIZE_BYTES)
  size.writeUInt32LE(entries.length)
  const chunkSize = Math.max(entries.length >> 2, 1024)
  return Buffer.concat([size, zstdCompressSync(entries, { params, chunkSize })])
}

export function decompress(blob: Buffer): Buffer {
  try {
    return zstdDecompressSync(blob.subarray(SIZE_BYTES), { chunkSize: blob.readUInt32LE() + 64 })
  } catch (error) {
    const message = `stored state is damaged (${messageOf(error)}): restore the millrace schema from a backup, or rebuild under a new application id`
    throw new Halt('CHANGELOG_BROKEN', message)
  }
}
