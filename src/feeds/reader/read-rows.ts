import { ByteWriter } from '../../state/byte-writer.ts'
import { chooseDecoder } from './choose-decoder.ts'
import { contentOf, rejoined } from './content.ts'
import type { ReadOptions } from './options.ts'
import { type Piece, type Row, sourceOf } from './row.ts'
import type { Trail } from './trail.ts'

const BATCH_ROWS = 2000
/** Rows are handed on once there are this many, so that few outlive a collection of the young generation. */
const ENOUGH_ROWS = 400
/** Chunks are cut in slices, so that even with rows of one character only about 10,000 are held. */
const SLICE = 16 * 1024

/**
 * Streams the rows of a file of CSV, TSV, JSON Lines or a JSON array, plain or gzipped, in batches of which
 * none is empty. Throws `Malformed`, after the rows that come before the cause. With a trail, it passes over
 * the rows that the trail has seen, and the trail is at the end of each batch as that is yielded.
 * Each batch overwrites the JSON of the one before, since fresh memory for each takes a twentieth longer.
 */
export async function* readRows(
  name: string,
  file: AsyncIterable<Buffer>,
  options: ReadOptions,
  trail?: Trail,
): AsyncGenerator<Row[]> {
  let isGzip = false
  const content = contentOf(file, options, () => {
    isGzip = true
  })
  try {
    const head: Buffer = (await content.next()).value
    const decoder = await chooseDecoder(name, head, options)
    const scratch = new ByteWriter(0)
    const unreadOf = (pieces: Piece[]): Piece[] => trail?.unread(pieces) ?? pieces
    function* batches(unread: Piece[]): Generator<Row[]> {
      for (let at = 0; at < unread.length; at += BATCH_ROWS) {
        const batch = unread.slice(at, at + BATCH_ROWS)
        const source = sourceOf(batch, scratch)
        const { rows, stop } = decoder.convert(batch, source)
        trail?.add(rows, stop ? undefined : source)
        if (rows.length > 0) yield rows
        if (stop) throw stop
      }
    }
    trail?.begin(decoder.heading)
    for await (const chunk of rejoined(head, content)) {
      let pieces: Piece[] = []
      for (let at = 0; at < chunk.length; at += SLICE) {
        pieces = pieces.concat(decoder.push(chunk.subarray(at, at + SLICE)))
        if (pieces.length >= ENOUGH_ROWS) yield* batches(unreadOf(pieces.splice(0)))
      }
      yield* batches(unreadOf(pieces))
    }
    const last = unreadOf(decoder.finish())
    trail?.end()
    // Gzip data that is cut has failed by now.
    if (!isGzip && decoder.mayBeCut(last)) await options.beforeOpenEnd?.(last)
    yield* batches(last)
  } finally {
    await content.return(undefined)
  }
}
