import type { Piece } from '../row.ts'
import { isSpace, Splitter } from './splitter.ts'

/** JSON Lines: each line that is not blank is a record, valid or not. */
export class LineSplitter extends Splitter {
  /** The next of each in the chunk. Most files lack one of them, which is then searched for only once. */
  #lineFeed = -1
  #carriageReturn = -1

  override push(chunk: Buffer): Piece[] {
    this.#lineFeed = this.#carriageReturn = -1
    return super.push(chunk)
  }

  protected starts(byte: number): boolean {
    return !isSpace(byte)
  }

  protected endOf(_chunk: Buffer, from: number, text: string): number {
    if (this.#lineFeed < from) this.#lineFeed = placeOf('\n', text, from)
    if (this.#carriageReturn < from) this.#carriageReturn = placeOf('\r', text, from)
    return Math.min(this.#lineFeed, this.#carriageReturn)
  }
}

function placeOf(character: string, text: string, from: number): number {
  const found = text.indexOf(character, from)
  return found < 0 ? text.length : found
}
