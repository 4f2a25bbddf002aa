import { createReadStream } from 'node:fs'
import { getSystemErrorMessage } from 'node:util'
import { MillraceError } from '../error.ts'
import { chooseSplitter } from './input-file/choose-splitter.ts'
import { type KeyForm, KeyPicker } from './input-file/key-picker.ts'
import { Malformed, type Piece, type Splitter } from './input-file/splitter.ts'

const HEAD_SIZE = 64 * 1024
const BYTE_ORDER_MARK = Buffer.from('\ufeff')

/**
 * Streams the records of a file of JSON Lines or a JSON array, each with its bytes as they are. A record
 * has no key if `keyField` is undefined, if it lacks that field, or if it is a line that is not JSON.
 * Throws `INPUT_FILE`, which may come after some records: a key field that none has is known only at the end.
 */
export async function* readInputFile(
  path: string,
  keyField: string | undefined,
  keyForm: KeyForm = 'text',
): AsyncIterable<{ key: Buffer | null; value: Buffer }> {
  const keys = keyField === undefined ? undefined : new KeyPicker(keyField, keyForm)
  try {
    for await (const piece of readPieces(path)) yield { key: keys?.pick(piece) ?? null, value: piece.bytes }
    keys?.finish()
  } catch (error) {
    if (error instanceof Malformed) {
      throw new MillraceError('INPUT_FILE', `Cannot read ${path}, line ${error.line}: ${error.message}.`)
    }
    const { errno } = error as NodeJS.ErrnoException
    if (errno === undefined) throw error
    throw new MillraceError('INPUT_FILE', `Cannot read ${path}: ${getSystemErrorMessage(errno)}.`, {
      cause: error,
    })
  }
}

async function* readPieces(path: string): AsyncIterable<Piece> {
  let splitter: Splitter | undefined
  for await (const chunk of readChunks(path)) {
    splitter ??= chooseSplitter(chunk)
    yield* splitter.push(chunk)
  }
  yield* splitter!.finish()
}

/** The first chunk is `HEAD_SIZE` bytes or the whole file, also from a pipe, less a byte order mark. */
async function* readChunks(path: string): AsyncIterable<Buffer> {
  let head: Buffer | undefined = Buffer.alloc(0)
  for await (const chunk of createReadStream(path)) {
    if (!head) {
      yield chunk
      continue
    }
    head = Buffer.concat([head, chunk])
    if (head.length < HEAD_SIZE) continue
    yield withoutMark(head)
    head = undefined
  }
  if (head) yield withoutMark(head)
}

function withoutMark(head: Buffer): Buffer {
  const marked = head.subarray(0, BYTE_ORDER_MARK.length).equals(BYTE_ORDER_MARK)
  return marked ? head.subarray(BYTE_ORDER_MARK.length) : head
}
