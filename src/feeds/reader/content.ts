import { pipeline, Readable } from 'node:stream'
import { createGunzip } from 'node:zlib'
import { Malformed } from './malformed.ts'
import type { ReadOptions } from './options.ts'

/** The least size of a chunk. The kind and the layout of a file are told from this much of it. */
export const HEAD_SIZE = 64 * 1024
const BYTE_ORDER_MARK = Buffer.from('\ufeff')

type Chunks = AsyncIterable<Buffer>

/** A file's text as UTF-8, unpacked and less a byte order mark. There is always a first chunk. */
export async function* contentOf(
  file: Chunks,
  options: ReadOptions,
  onGzip: () => void,
): AsyncGenerator<Buffer> {
  let isFirst = true
  for await (const chunk of gathered(transcoded(unpacked(file, onGzip), options))) {
    const isMarked = isFirst && chunk.subarray(0, BYTE_ORDER_MARK.length).equals(BYTE_ORDER_MARK)
    isFirst = false
    yield isMarked ? chunk.subarray(BYTE_ORDER_MARK.length) : chunk
  }
}

/** `first`, which has been taken from `rest`, and then the others. */
export async function* rejoined(first: Buffer, rest: Chunks): AsyncGenerator<Buffer> {
  yield first
  yield* rest
}

async function* gathered(chunks: Chunks): AsyncGenerator<Buffer> {
  let parts: Buffer[] = []
  let size = 0
  for await (const chunk of chunks) {
    parts.push(chunk)
    size += chunk.length
    if (size < HEAD_SIZE) continue
    yield parts.length === 1 ? chunk : Buffer.concat(parts)
    parts = []
    size = 0
  }
  yield Buffer.concat(parts)
}

async function* unpacked(file: Chunks, onGzip: () => void): AsyncGenerator<Buffer> {
  const chunks = gathered(file)
  try {
    const head: Buffer = (await chunks.next()).value
    const all = rejoined(head, chunks)
    if (head[0] !== 0x1f || head[1] !== 0x8b) return yield* all
    onGzip()
    // An error of either stream comes out of the last one.
    yield* pipeline(
      Readable.from(all, { objectMode: false }),
      createGunzip({ chunkSize: HEAD_SIZE }),
      () => {},
    )
  } catch (error) {
    if (!String((error as NodeJS.ErrnoException).code).startsWith('Z_')) throw error
    throw new Malformed(undefined, `its gzip data is damaged or cut short (${(error as Error).message})`)
  } finally {
    // Not awaited, since a read that is under way may never end.
    chunks.return(undefined).catch(() => {})
  }
}

async function* transcoded(
  chunks: Chunks,
  { encoding = 'utf-8', spell }: ReadOptions,
): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder(encoding, { fatal: true })
  // UTF-8 is checked row by row, so that a bad byte costs only its row.
  if (decoder.encoding === 'utf-8') return yield* chunks
  const decode = (chunk?: Buffer): Buffer => {
    try {
      return Buffer.from(decoder.decode(chunk, { stream: chunk !== undefined }))
    } catch {
      throw new Malformed(undefined, `it is not in the encoding that ${spell('encoding', encoding)} states`)
    }
  }
  for await (const chunk of chunks) yield decode(chunk)
  yield decode()
}
