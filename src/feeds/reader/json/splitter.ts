import { Malformed } from '../malformed.ts'
import type { Piece } from '../row.ts'

export const LINE_FEED = 0x0a
export const CARRIAGE_RETURN = 0x0d

/** Whether JSON takes this byte as white space. */
export function isSpace(byte: number): boolean {
  return byte === 0x20 || byte === 0x09 || byte === LINE_FEED || byte === CARRIAGE_RETURN
}

/** Cuts a stream of chunks into records. A subclass says, byte by byte, where they start and end. */
export abstract class Splitter {
  protected line = 1
  /** The line on which the open record started. */
  protected firstLine: number | undefined
  #parts: Buffer[] = []
  #size = 0
  readonly #limitMib: number

  constructor(limitMib: number) {
    this.#limitMib = limitMib
  }

  /** Sees each byte outside a record, and says whether a record starts with it. */
  protected abstract starts(byte: number): boolean
  /** Sees each byte from the start of a record on, and says whether the record ends before it. */
  protected abstract ends(byte: number): boolean

  /** The records that end in this chunk. */
  push(chunk: Buffer): Piece[] {
    const pieces: Piece[] = []
    let start = 0
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at]!
      if (this.firstLine === undefined && this.starts(byte)) {
        this.firstLine = this.line
        start = at
      }
      if (this.firstLine !== undefined && this.ends(byte)) {
        this.#keep(chunk.subarray(start, at))
        pieces.push(this.#close())
      }
      if (byte === LINE_FEED) this.line++
    }
    if (this.firstLine !== undefined) this.#keep(chunk.subarray(start))
    return pieces
  }

  /** The record that the end of the file ends, if there is one. */
  finish(): Piece[] {
    return this.firstLine === undefined ? [] : [this.#close()]
  }

  #keep(part: Buffer): void {
    this.#parts.push(part)
    this.#size += part.length
    if (this.#size > this.#limitMib * 2 ** 20) {
      throw new Malformed(this.firstLine!, `the record that starts here is larger than ${this.#limitMib} MiB`)
    }
  }

  #close(): Piece {
    const bytes = this.#parts.length === 1 ? this.#parts[0]! : Buffer.concat(this.#parts)
    const piece = {
      raw: bytes.toString('latin1', 0, bytes.findLastIndex((byte) => !isSpace(byte)) + 1),
      line: this.firstLine!,
    }
    this.#parts = []
    this.#size = 0
    this.firstLine = undefined
    return piece
  }
}
