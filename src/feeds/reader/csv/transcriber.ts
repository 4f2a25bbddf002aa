import { escapeMarks, firstMarked, marksOf } from '../../../formats/byte-search.ts'
import { copySpan, type Span } from '../../../state/span.ts'
import { AS_TEXT, type Column } from './column.ts'
import type { Dialect } from './dialect.ts'
import type { JsonWriter } from './json-writer.ts'

const SPACE = 0x20
const QUOTE = 0x22
const MINUS = 0x2d
const POINT = 0x2e
const ZERO = 0x30
const NINE = 0x39
const BACKSLASH = 0x5c
const TWO_QUOTES = (QUOTE << 8) | QUOTE
const ESCAPED_QUOTE = (BACKSLASH << 8) | QUOTE
const MAX_NUMBER = 40
/** Two quotes, and the rest of a word that is copied whole. */
const SLACK = 8

/**
 * Writes a row's JSON straight from its bytes, in about half the time that it takes by way of the parser's
 * strings. It only accepts or declines, so every problem is found and worded on that other way.
 */
export class Transcriber {
  /** By place in the row. */
  readonly #columns: (Column | undefined)[]
  readonly #delimiter: number
  readonly #isPadded: boolean
  /** The cell that was last scanned, less its quotes and padding, and where the delimiter after it is. */
  #start = 0
  #end = 0
  #next = 0
  /** Whether that cell has been copied whole, as the inside of a JSON string. */
  #isPlain = false
  #hasQuotes = false

  constructor(columns: Column[], width: number, { delimiter, isPadded }: Dialect) {
    this.#columns = Array.from({ length: width })
    for (const column of columns) this.#columns[column.at] = column
    this.#delimiter = delimiter.charCodeAt(0)
    this.#isPadded = isPadded
  }

  /** `raw` is a row with sound quotes, which is at `first` in `source` too. Writes nothing if it gives false. */
  write(raw: string, source: Span, first: number, json: JsonWriter): boolean {
    const start = json.length
    try {
      if (this.#writeFields(raw, source, first, json)) {
        json.enclose(start)
        return true
      }
    } catch {
      // A cell that is not of its type.
    }
    json.length = start
    return false
  }

  #writeFields(raw: string, source: Span, first: number, json: JsonWriter): boolean {
    const last = first + raw.length
    let at = first
    for (const column of this.#columns) {
      if (at > last) return false
      const before = json.length
      json.reserve((column?.label.length ?? 0) + last - at + SLACK)
      const out = column ? copySpan(column.label, json, before) : before
      const isText = column?.holds === 'text'
      if (!this.#scan(source, at, last, json.view, isText ? out + 1 : out)) return false
      at = this.#next + 1
      if (column === undefined) continue

      const length = this.#end - this.#start
      if (this.#isPlain && isText && length > 0) {
        json.bytes[out] = json.bytes[out + 1 + length] = QUOTE
        json.length = out + length + 2
      } else if (
        this.#isPlain &&
        column.holds === 'number' &&
        mendNumber(json.bytes, out, out + length, column.mark)
      ) {
        json.length = out + length
      } else {
        const written = raw.slice(this.#start - first, this.#end - first)
        const cell = this.#hasQuotes ? written.replaceAll('""', '"') : written
        const value = column.convert(cell)
        json.length = value === undefined ? before : out
        if (value === AS_TEXT) json.string(cell)
        else if (value !== undefined) json.verbatim(value)
      }
    }
    return at >= last
  }

  /** Finds the cell at `from`, and copies it to `out` if it is plain. */
  #scan(source: Span, from: number, last: number, target: DataView, out: number): boolean {
    const { bytes, view } = source
    const delimiter = this.#delimiter
    let start = this.#pastPadding(bytes, from)
    const isQuoted = bytes[start] === QUOTE
    if (isQuoted) start = this.#pastPadding(bytes, start + 1)
    const closer = isQuoted ? QUOTE : delimiter
    let end = copyPlain(view, start, closer, target, out)
    let hasQuotes = false
    // A doubled quote is as long as an escaped one.
    while (isQuoted && view.getInt16(end) === TWO_QUOTES) {
      hasQuotes = true
      target.setInt16(out + end - start, ESCAPED_QUOTE)
      end = copyPlain(view, end + 2, closer, target, out + end + 2 - start)
    }
    let isPlain = true
    for (; end < last; end++) {
      if (bytes[end] === closer) {
        if (!isQuoted || bytes[end + 1] !== QUOTE) break
        hasQuotes = true
        end++
      }
      isPlain = false
    }
    this.#next = isQuoted ? this.#pastPadding(bytes, end + 1) : end
    if (this.#isPadded) while (end > start && bytes[end - 1] === SPACE) end--
    this.#start = start
    this.#end = end
    this.#isPlain = isPlain
    this.#hasQuotes = hasQuotes
    return this.#next === last || (this.#next < last && bytes[this.#next] === delimiter)
  }

  #pastPadding(bytes: Buffer, from: number): number {
    let at = from
    if (this.#isPadded) while (bytes[at] === SPACE) at++
    return at
  }
}

/**
 * Copies four bytes at a time, and gives the place of the first that is `closer` or that JSON escapes, as it does
 * the line feed after a row.
 */
function copyPlain(from: DataView, start: number, closer: number, to: DataView, out: number): number {
  for (let at = start; ; at += 4) {
    const word = from.getInt32(at, true)
    to.setInt32(out + at - start, word, true)
    const marks = escapeMarks(word) | marksOf(word, closer)
    if (marks !== 0) return at + firstMarked(marks)
  }
}

/** Says whether these bytes are a JSON number but for their decimal mark, which it then makes a point. */
function mendNumber(bytes: Buffer, start: number, end: number, mark: number): boolean {
  const first = bytes[start] === MINUS ? start + 1 : start
  const whole = pastDigits(bytes, first, end)
  if (whole === first || (bytes[first] === ZERO && whole > first + 1) || end - start > MAX_NUMBER)
    return false
  if (whole === end) return true
  if (bytes[whole] !== mark || whole + 1 === end || pastDigits(bytes, whole + 1, end) < end) return false
  bytes[whole] = POINT
  return true
}

function pastDigits(bytes: Buffer, start: number, end: number): number {
  let at = start
  while (at < end && bytes[at]! >= ZERO && bytes[at]! <= NINE) at++
  return at
}
