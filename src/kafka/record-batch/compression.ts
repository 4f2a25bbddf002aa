import { createRequire } from 'node:module'
import { constants, gunzipSync, gzipSync, zstdCompressSync, zstdDecompressSync } from 'node:zlib'
import type * as Client from '@platformatic/kafka'
import { lz4SizeBound, snappySize } from './decompressed-size.ts'

/** Kafka's compression types, in the order of their ids. */
export const COMPRESSIONS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const

/** A compression type, named as in Kafka's `compression.type`. */
export type Compression = (typeof COMPRESSIONS)[number]

/** The most that the records of one batch may take once decompressed. */
export const MAX_DECOMPRESSED_BYTES = 256 * 1024 * 1024

interface Codec {
  compress(bytes: Buffer): Buffer
  /** Throws if the bytes are damaged, or would pass `MAX_DECOMPRESSED_BYTES`. */
  decompress(bytes: Buffer): Buffer
}

const TOO_LARGE = `its records take more than the limit of ${MAX_DECOMPRESSED_BYTES / 2 ** 20} MiB`

/** The codec of each compression type. */
export const CODECS: Record<Compression, Codec> = {
  none: { compress: (bytes) => bytes, decompress: (bytes) => bytes },
  gzip: zlibCodec(gzipSync, gunzipSync),
  snappy: clientCodec('snappy', snappySize),
  lz4: clientCodec('lz4', lz4SizeBound),
  zstd: zlibCodec(zstdFast, zstdDecompressSync),
}

function zstdFast(bytes: Buffer): Buffer {
  const params = { [constants.ZSTD_c_compressionLevel]: 1 }
  return zstdCompressSync(bytes, { params, chunkSize: Math.max(bytes.length >> 1, 1024) })
}

// The Kafka client calls the same zlib functions, but cannot pass them a limit.
function zlibCodec(
  compress: (bytes: Buffer) => Buffer,
  decompress: (bytes: Buffer, options: { maxOutputLength: number; chunkSize: number }) => Buffer,
): Codec {
  return {
    compress: (bytes) => compress(bytes),
    decompress(bytes) {
      // Output that fits one chunk is not copied a second time.
      const chunkSize = Math.min(Math.max(bytes.length * 8, 1024), 4 * 2 ** 20)
      try {
        return decompress(bytes, { maxOutputLength: MAX_DECOMPRESSED_BYTES, chunkSize })
      } catch (error) {
        throw (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE' ? new Error(TOO_LARGE) : error
      }
    },
  }
}

function clientCodec(name: 'snappy' | 'lz4', sizeOf: (bytes: Buffer) => number): Codec {
  return {
    compress: (bytes) => clientCodecs()[name].compressSync(bytes),
    decompress(bytes) {
      if (sizeOf(bytes) > MAX_DECOMPRESSED_BYTES) throw new Error(TOO_LARGE)
      return clientCodecs()[name].decompressSync(bytes)
    },
  }
}

let client: typeof Client | undefined

// The client takes 0.3 s to load, which the embedded log should not pay.
function clientCodecs(): typeof Client.compressionsAlgorithms {
  client ??= createRequire(import.meta.url)('@platformatic/kafka') as typeof Client
  return client.compressionsAlgorithms
}
