import { syntaxErrorCause } from '../../../formats/parse-json.ts'
import { Malformed } from '../malformed.ts'
import type { Piece } from '../row.ts'
import { isSpace, LINE_FEED, Splitter } from './splitter.ts'

const QUOTE = 0x22
const COMMA = 0x2c
const OPEN_BRACKET = 0x5b
const BACKSLASH = 0x5c
const CLOSE_BRACKET = 0x5d
const OPEN_BRACE = 0x7b
const CLOSE_BRACE = 0x7d

/** A JSON array: each item is a record. Past a syntax error no boundary is certain, so it ends the file. */
export class ArraySplitter extends Splitter {
  #after: 'nothing' | 'opening' | 'comma' | 'closing' = 'nothing'
  #depth = 0
  #inString = false
  #escaped = false

  override push(chunk: Buffer): Piece[] {
    const pieces = super.push(chunk)
    for (const piece of pieces) checkSyntax(piece)
    return pieces
  }

  override finish(): Piece[] {
    if (this.#after === 'closing') return super.finish()
    throw new Malformed(this.firstLine ?? this.line, 'the file ends before the JSON array is closed')
  }

  protected starts(byte: number): boolean {
    if (isSpace(byte)) return false
    if (this.#after === 'nothing') {
      this.#after = 'opening'
      return false
    }
    if (this.#after === 'closing') {
      throw new Malformed(
        this.line,
        'more text follows the JSON array. Keep one array, or one object per line',
      )
    }
    if (byte === CLOSE_BRACKET && this.#after === 'opening') {
      this.#after = 'closing'
      return false
    }
    if (byte === COMMA || byte === CLOSE_BRACKET) {
      throw new Malformed(this.line, 'the JSON array has a comma too many')
    }
    return true
  }

  protected endOf(chunk: Buffer, from: number): number {
    for (let at = from; at < chunk.length; at++) {
      const byte = chunk[at]!
      if (this.#inString) {
        at = this.#endOfString(chunk, at)
      } else if (this.#depth <= 0 && (byte === COMMA || byte === CLOSE_BRACKET)) {
        this.#after = byte === COMMA ? 'comma' : 'closing'
        return at
      } else if (byte === QUOTE) {
        this.#inString = true
      } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
        this.#depth++
      } else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
        this.#depth--
      } else if (byte === LINE_FEED) {
        this.line++
      }
    }
    return chunk.length
  }

  /** The place of the closing quote, or else the chunk's length. */
  #endOfString(chunk: Buffer, from: number): number {
    let at = from
    let escaped = this.#escaped
    for (; at < chunk.length; at++) {
      const byte = chunk[at]
      if (byte === LINE_FEED) throw new Malformed(this.line, 'a string in the JSON array is not closed')
      if (byte === QUOTE && !escaped) break
      escaped = !escaped && byte === BACKSLASH
    }
    this.#escaped = escaped
    this.#inString = at === chunk.length
    return at
  }
}

function checkSyntax({ raw, line }: Piece): void {
  try {
    JSON.parse(raw)
  } catch (error) {
    throw new Malformed(line, `the array item that starts here is not JSON: ${syntaxErrorCause(error)}`)
  }
}
