import { createHash } from 'node:crypto'
import type { Piece } from './row.ts'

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
  readonly #hash = createHash('sha256')
  readonly #isUnchanged: boolean
  #earlier: Mark | undefined
  #rows = 0
  #length = 0
  #digest: string | undefined
  /** How much of the next row has been digested, since it was the unfinished end of the earlier file. */
  #ahead = 0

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
    this.#take(heading)
  }

  /** Those of the pieces that lie past the earlier mark. Throws `Different`. */
  unread(pieces: Piece[]): Piece[] {
    const earlier = this.#earlier
    if (earlier === undefined) return pieces
    const before = pieces.slice(0, earlier.rows - 1 - this.#rows)
    this.add(before)
    const last = pieces[before.length]
    if (last === undefined) return []

    this.#earlier = undefined
    const whole = `\n${last.raw}`
    const known = this.#isUnchanged ? whole : whole.slice(0, Math.max(earlier.length - this.#length, 0))
    this.#take(known)
    if (!this.#isUnchanged && this.mark.digest !== earlier.digest) throw new Different()
    if (known.length === whole.length) this.#rows++
    else this.#ahead = known.length
    return pieces.slice(before.length + (this.#ahead === 0 ? 1 : 0))
  }

  add(pieces: Piece[]): void {
    if (pieces.length === 0) return
    this.#take(['', ...pieces.map((piece) => piece.raw)].join('\n').slice(this.#ahead))
    this.#ahead = 0
    this.#rows += pieces.length
  }

  /** Throws `Different` if the file has ended short of the earlier mark. */
  end(): void {
    if (this.#earlier !== undefined) throw new Different()
  }

  #take(raw: string): void {
    this.#hash.update(raw, 'latin1')
    this.#length += raw.length
    this.#digest = undefined
  }
}
