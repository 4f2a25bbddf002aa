import type { Piece, Problem } from '../row.ts'
import { type Dialect, patternOf } from './dialect.ts'

/** The largest row, and so the largest cell. Kafka's default limit for a record is about the same. */
const MAX_ROW = 2 ** 20
/** How much of a larger row its dead letter keeps. */
const KEPT_OF_LARGE = 1024

const TOO_LARGE: Problem = { code: 'ROW_TOO_LARGE', reason: 'the row is larger than 1 MiB' }
const BAD_QUOTE: Problem = {
  code: 'ROW_MALFORMED',
  reason: 'a quoted cell is not closed, or has a quote inside that is not doubled',
}

/**
 * Cuts CSV text into rows, and leaves out blank ones. The parser could, but past one stray quote it reads the
 * rest of the file as one cell. Here that costs the line that has the quote, and each row keeps its line and bytes.
 */
export class RowSplitter {
  readonly #dialect: Dialect
  readonly #blank: RegExp
  #text = ''
  #line = 1
  #isInLargeRow = false
  /** The first quote at or after the last search's start, so that no text is searched twice. */
  #quote = -1
  #problem: Problem | undefined

  constructor(dialect: Dialect) {
    this.#dialect = dialect
    // Ctrl-Z ends a file from DOS.
    this.#blank = new RegExp(`^(?:[ \\t\\r\\cZ${patternOf(dialect)}]|""(?!"))*$`)
  }

  /** The rows that end in this text. With `isLast`, its end ends a row too. */
  push(more: string, isLast = false): Piece[] {
    const { newline } = this.#dialect
    const text = this.#text + more + (isLast ? newline : '')
    const pieces: Piece[] = []
    let start = 0
    this.#quote = -1
    if (this.#isInLargeRow) {
      start = text.indexOf(newline) + 1
      if (start === 0) return pieces
      this.#isInLargeRow = false
    }
    for (;;) {
      const firstEnd = text.indexOf(newline, start)
      const end = firstEnd < 0 ? -1 : this.#endOfRow(text, start, firstEnd, isLast)
      if (end < 0) break
      let last = end
      while (last > start && text.charCodeAt(last - 1) === 0x0d) last--
      const raw = text.slice(start, last)
      if (end - start > MAX_ROW) pieces.push(this.#large(raw))
      else if (!this.#blank.test(raw)) pieces.push({ line: this.#line, raw, problem: this.#problem })
      for (let at = firstEnd; at < end; at = text.indexOf(newline, at + 1)) this.#line++
      this.#line++
      start = end + 1
    }
    this.#text = text.slice(start)
    if (this.#text.length > MAX_ROW) {
      pieces.push(this.#large(this.#text))
      this.#line += this.#text.split(newline).length
      this.#text = ''
      this.#isInLargeRow = true
    }
    return pieces
  }

  #large(raw: string): Piece {
    return { line: this.#line, raw: raw.slice(0, KEPT_OF_LARGE), problem: TOO_LARGE }
  }

  /** The line break that ends the row at `start`, or -1 if more text is needed. `end` is the first line's. */
  #endOfRow(text: string, start: number, end: number, isLast: boolean): number {
    const { newline, delimiter } = this.#dialect
    this.#problem = undefined
    for (let at = start; ; ) {
      const open = this.#quoteFrom(text, at)
      if (open > end) return end
      at = open + 1
      if (!this.#startsCell(text, start, open)) continue

      let close = this.#quoteFrom(text, at)
      while (text[close + 1] === '"') close = this.#quoteFrom(text, close + 2)
      const next = close < end ? end : text.indexOf(newline, close)
      const isWithinLimit = close < end || (next < 0 ? text.length : next) - start <= MAX_ROW
      if (next < 0 && isWithinLimit && !isLast) return -1
      at = close + 1
      while (at < next && (text[at] === ' ' || text[at] === '\r') && text[at] !== delimiter) at++
      if (next < 0 || !isWithinLimit || (at < next && text[at] !== delimiter)) {
        this.#problem = BAD_QUOTE
        this.#quote = -1
        return end
      }
      end = next
    }
  }

  /** A quote anywhere else, as in `3" nail`, is only a character. */
  #startsCell(text: string, start: number, quote: number): boolean {
    let at = quote
    if (this.#dialect.isPadded) while (at > start && text[at - 1] === ' ') at--
    return at === start || text[at - 1] === this.#dialect.delimiter
  }

  /** The text's length if there is none. */
  #quoteFrom(text: string, from: number): number {
    if (this.#quote < from) {
      const found = text.indexOf('"', from)
      this.#quote = found < 0 ? text.length : found
    }
    return this.#quote
  }
}
