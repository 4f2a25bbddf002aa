import { RowRejected, RowsFailed } from '../../engine/ports/ledger.ts'
import type { SourceRecord } from '../../engine/ports/sink.ts'
import { explain, isRejection, mayBeRowFailure, type ServerError } from '../server-error.ts'

/** So many failing rows with no success between them are an outage, and the rest are not tried. */
const OUTAGE_ROWS = 16

export interface Failure {
  index: number
  error: ServerError
}

/**
 * Tells rows that fail from a table that does. A row's last attempt comes in a later commit than its others,
 * and other rows must succeed in both, so that an outage which ends in mid-commit condemns none.
 */
export class RowFailures {
  readonly #doing: string
  readonly #origins: SourceRecord[]
  readonly #suspects: ReadonlySet<number>
  readonly #attempts: number
  readonly #failures: Failure[] = []
  #inARow = 0
  #hasNeighbours = false

  constructor(doing: string, origins: SourceRecord[], suspects: ReadonlySet<number>, attempts: number) {
    this.#doing = doing
    this.#origins = origins
    this.#suspects = suspects
    this.#attempts = attempts
  }

  /** How often a row is tried alone in this commit. */
  attemptsFor(index: number): number {
    return this.#isSuspect(index) ? 1 : this.#attempts - 1
  }

  succeeded(): void {
    this.#hasNeighbours = true
    this.#inARow = 0
  }

  failed(index: number, error: ServerError): void {
    this.#failures.push({ index, error })
    if (++this.#inARow >= OUTAGE_ROWS) throw rowsFailed(error, this.#doing)
  }

  /** The rows that have used up their attempts. Throws `RowsFailed` if any other row has failed. */
  condemned(): Failure[] {
    const failures = this.#failures
    if (failures.length === 0) return failures
    if (this.#hasNeighbours && failures.every(({ index }) => this.#isSuspect(index))) return failures
    const suspects = this.#hasNeighbours ? failures.map(({ index }) => this.#origins[index]!.offset) : []
    throw rowsFailed(failures[0]!.error, this.#doing, suspects)
  }

  #isSuspect(index: number): boolean {
    return this.#suspects.has(this.#origins[index]!.offset)
  }
}

/** The server's message may quote the row, so it stays out. */
export function untraced({ code }: { code: string }): RowRejected {
  return new RowRejected('ROW_REJECTED', `a row was rejected (${code})`)
}

/** What an error means when it cannot be laid to one row. */
export function explainUntraced(error: unknown, doing: string): unknown {
  if (isRejection(error)) return untraced(error)
  return mayBeRowFailure(error) ? rowsFailed(error, doing) : explain(error, doing)
}

/** `doing` completes "cannot ...". */
export function rowsFailed(error: ServerError, doing: string, suspects: number[] = []): RowsFailed {
  return new RowsFailed(`cannot ${doing}: ${error.message} (SQLSTATE ${error.code})`, suspects)
}
