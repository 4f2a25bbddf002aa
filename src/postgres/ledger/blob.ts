import { constants, zstdCompressSync, zstdDecompressSync } from 'node:zlib'
import { Halt, messageOf } from '../../error.ts'

const params = { [constants.ZSTD_c_compressionLevel]: 1, [constants.ZSTD_c_checksumFlag]: 1 }

/** A changelog blob or snapshot chunk as Postgres holds it: one Zstandard frame with a checksum. */
export function compress(entries: Buffer): Buffer {
  return zstdCompressSync(entries, { params, chunkSize: Math.max(entries.length >> 2, 1024) })
}

/** `bytes` is the size of the result. */
export function decompress(blob: Buffer, bytes: number): Buffer {
  try {
    return zstdDecompressSync(blob, { chunkSize: bytes + 64 })
  } catch (error) {
    const message = `stored state is damaged (${messageOf(error)}): restore the millrace schema from a backup, or rebuild under a new application id`
    throw new Halt('CHANGELOG_BROKEN', message)
  }
}
