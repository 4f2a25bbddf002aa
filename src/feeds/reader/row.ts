import { ByteWriter } from '../../state/byte-writer.ts'
import { Span } from '../../state/span.ts'

/** One row as the file has it. */
export interface Piece {
  /** The line on which it starts. */
  line: number
  /** Its bytes, one to a character, so that bytes which are not text survive to a dead letter. */
  raw: string
  /** Why it is no record. */
  problem?: Problem | undefined
}

export interface Problem {
  code: string
  reason: string
}

/** A row with its JSON in `bytes[start, end)`, or its own bytes if it has a problem. */
export interface Row extends Piece {
  bytes: Buffer
  start: number
  end: number
}

/** Rows in the file's order. `stop` is why the file cannot be read past them. */
export interface Rows {
  rows: Row[]
  stop?: Error | undefined
}

/** One kind of file. Cutting is apart from converting, so that rows which have been read before are cheap to pass. */
export interface Decoder {
  /** What gives the rows their meaning, such as a CSV file's header. */
  readonly heading: string
  push(chunk: Buffer): Piece[]
  finish(): Piece[]
  /** Whether what `finish` gave might be only the start of a row. */
  mayBeCut(last: Piece[]): boolean
  /** `source` is their `sourceOf`. The rows' JSON is valid until the next call. */
  convert(pieces: Piece[], source: Span): Rows
}

/** A word, so that the last bytes too can be read four at a time. */
const PADDING = 4

/** The pieces' bytes, parted by line feeds. More line feeds lie past the span's end. It overwrites `out`. */
export function sourceOf(pieces: Piece[], out: ByteWriter = new ByteWriter(0)): Span {
  const text = pieces.map((piece) => piece.raw).join('\n')
  out.reserve(text.length + PADDING)
  out.bytes.write(text, 'latin1')
  out.bytes.fill('\n', text.length, text.length + PADDING)
  return new Span().within(out, 0, text.length)
}

export function asItIs({ line, raw, problem }: Piece): Row {
  return { line, raw, problem, bytes: Buffer.from(raw, 'latin1'), start: 0, end: raw.length }
}

export function bytesOf({ bytes, start, end }: Row): Buffer {
  return bytes.subarray(start, end)
}

const NOT_ASCII = /[\x80-\xff]/

/** The text of bytes that are held one to a character. */
export function textOf(raw: string): string {
  return NOT_ASCII.test(raw) ? Buffer.from(raw, 'latin1').toString() : raw
}

/** The step of a row's dead letter, whose offset is its line. */
export const READ_STEP = 'read file'

export function reasonIn(file: string, line: number, reason: string): string {
  return `${file}, line ${line}: ${reason}`
}
