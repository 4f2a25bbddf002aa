import { constants, zstdCompressSync, zstdDecompressSync } from 'node:zlib'
import { Halt, messageOf } from '../error.ts'
import { free } from './free.ts'

const params = { [constants.ZSTD_c_compressionLevel]: 1, [constants.ZSTD_c_checksumFlag]: 1 }
const SIZE_BYTES = 4

/** Entries as the ledger holds them: their size (uint32 LE), then one Zstandard frame with a checksum. */
export function compress(entries: Buffer): Buffer {
  const size = Buffer.allocUnsafe(SIZE_BYTES)
  size.writeUInt32LE(entries.length)
  // One chunk has room for the worst case, so that all of the output can be freed.
  const chunkSize = entries.length + (entries.length >> 8) + 128
  const frame = zstdCompressSync(entries, { params, chunkSize })
  const blob = Buffer.concat([size, frame])
  free(frame)
  return blob
}

export function decompress(blob: Buffer): Buffer {
  try {
    return zstdDecompressSync(blob.subarray(SIZE_BYTES), { chunkSize: blob.readUInt32LE() + 64 })
  } catch (error) {
    const message = `stored state is damaged (${messageOf(error)}): restore the millrace schema from a backup, or rebuild under a new application id`
    throw new Halt('CHANGELOG_BROKEN', message)
  }
}
