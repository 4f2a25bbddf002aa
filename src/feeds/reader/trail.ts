import { createHash } from 'node:crypto'
import { type Piece, sourceOf } from './row.ts'

const LINE_FEED = Buffer.from('\n')

/** How far a file has been read: so many rows, which with its header have this length and digest. */
export interface Mark {
  rows: number
  length: number
  digest: string
}

/** The file does not start with the rows that the mark stands for. None of its rows has been handed on. */
export class Different extends Error {}

/**
 * Follows the rows of a file, to tell the same file and a grown one from a different one. It digests rows and
 * not the file's bytes, since a JSON array or a gzip file that has grown does not start with its old bytes.
 */
export class Trail {
  /** The end of the earlier file, if it has turned out to be only the start of a row. That row is unread. */
  cut: Piece | undefined
  readonly #hash = createHash('sha256')
  readonly #isUnchanged: boolean
  #earlier: Mark | undefined
  #rows = 0
  #length = 0
  #digest: string | undefined

  /** A file that is known to be unchanged is not compared, so it resumes under another encoding too. */
  constructor(earlier?: Mark, isUnchanged = false) {
    this.#earlier = earlier?.rows ? earlier : undefined
    this.#isUnchanged = isUnchanged
  }

  get mark(): Mark {
    this.#digest ??= this.#hash.copy().digest('base64')
    return { rows: this.#rows, length: this.#length, digest: this.#digest }
  }

  begin(heading: string): void {
    this.#take(Buffer.from(heading, 'latin1'))
  }

  /** Those of the pieces that lie past the earlier mark. Throws `Different`. */
  unread(pieces: Piece[]): Piece[] {
    const earlier = this.#earlier
    if (earlier === undefined) return pieces
    const at = this.#indexOfLast(pieces, earlier)
    this.add(pieces.slice(0, at))
    const last = pieces[at]
    if (last === undefined) return []

    this.#earlier = undefined
    const known = this.#isUnchanged ? last.raw : this.#knownOf(last.raw, earlier)
    if (known === last.raw) {
      this.add([last])
      return pieces.slice(at + 1)
    }
    this.cut = { line: last.line, raw: known }
    return pieces.slice(at)
  }

  add(pieces: Piece[], { bytes, end } = sourceOf(pieces)): void {
    if (pieces.length === 0) return
    this.#take(LINE_FEED)
    this.#take(bytes.subarray(0, end))
    this.#rows += pieces.length
  }

  /** Throws `Different` if the file has ended short of the earlier mark. */
  end(): void {
    if (this.#earlier !== undefined) throw new Different()
  }

  /** Where the earlier file ends. That goes by length, since a row that is cut inside quotes counts as several. */
  #indexOfLast(pieces: Piece[], earlier: Mark): number {
    if (this.#isUnchanged) return earlier.rows - 1 - this.#rows
    let length = this.#length
    for (const [at, { raw }] of pieces.entries()) {
      length += 1 + raw.length
      if (length >= earlier.length) return at
    }
    return pieces.length
  }

  /** What the earlier file had of the row in which it ends. */
  #knownOf(raw: string, { length, digest }: Mark): string {
    const known = [raw, asLines(raw)]
      .map((text) => text.slice(0, Math.max(length - this.#length - 1, 0)))
      .find((text) => this.#hash.copy().update(`\n${text}`, 'latin1').digest('base64') === digest)
    if (known === undefined) throw new Different()
    return known
  }

  #take(bytes: Buffer): void {
    this.#hash.update(bytes)
    this.#length += bytes.length
    this.#digest = undefined
  }
}

/** A row with line breaks in a cell, as it is digested while that cell lacks its closing quote. */
function asLines(raw: string): string {
  return raw
    .split(/[\r\n]/)
    .filter((line) => /[^ \t]/.test(line))
    .join('\n')
}
