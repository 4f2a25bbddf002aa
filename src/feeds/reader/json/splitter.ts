import { Malformed } from '../malformed.ts'
import type { Piece } from '../row.ts'

export const LINE_FEED = 0x0a
const CARRIAGE_RETURN = 0x0d

/** Whether JSON takes this byte as white space. */
export function isSpace(byte: number): boolean {
  return byte === 0x20 || byte === 0x09 || byte === LINE_FEED || byte === CARRIAGE_RETURN
}

/** Cuts a stream of chunks into records. A subclass says where they start and end. */
export abstract class Splitter {
  protected line = 1
  /** The line on which the open record started. */
  protected firstLine: number | undefined
  /** What earlier chunks had of the open record. */
  #kept = ''
  readonly #limitMib: number

  constructor(limitMib: number) {
    this.#limitMib = limitMib
  }

  /** Sees each byte outside a record, and says whether a record starts with it. */
  protected abstract starts(byte: number): boolean
  /**
   * Reads on in the open record, and counts the lines inside it. Gives the place of the byte that ends it, or else
   * the chunk's length. `text` is the chunk, one byte to a character.
   */
  protected abstract endOf(chunk: Buffer, from: number, text: string): number

  /** The records that end in this chunk. */
  push(chunk: Buffer): Piece[] {
    const text = chunk.toString('latin1')
    const pieces: Piece[] = []
    for (let at = 0; at < chunk.length; at++) {
      if (this.firstLine === undefined && this.starts(chunk[at]!)) this.firstLine = this.line
      if (this.firstLine !== undefined) {
        const end = this.endOf(chunk, at, text)
        this.#keep(text.slice(at, end))
        if (end === chunk.length) break
        pieces.push(this.#close())
        at = end
      }
      if (chunk[at] === LINE_FEED) this.line++
    }
    return pieces
  }

  /** The record that the end of the file ends, if there is one. */
  finish(): Piece[] {
    return this.firstLine === undefined ? [] : [this.#close()]
  }

  #keep(part: string): void {
    this.#kept += part
    if (this.#kept.length > this.#limitMib * 2 ** 20) {
      throw new Malformed(this.firstLine!, `the record that starts here is larger than ${this.#limitMib} MiB`)
    }
  }

  #close(): Piece {
    let end = this.#kept.length
    while (isSpace(this.#kept.charCodeAt(end - 1))) end--
    const piece = { raw: this.#kept.slice(0, end), line: this.firstLine! }
    this.#kept = ''
    this.firstLine = undefined
    return piece
  }
}
