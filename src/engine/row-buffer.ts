import type { Row, Sink, SourceRecord } from './ports/sink.ts'

/** A row's place in the list and in the map. */
const SLOT_BYTES = 56

/** The rows of one task's open batch for one table. */
export class RowBuffer {
  /** About how much heap the rows take. */
  bytes = 0
  readonly sink: Sink
  #rows: Row[] = []
  /** Where the latest row of each id is. */
  #latest = new Map<unknown, number>()
  readonly #staged: Row[] = []
  #stagedCount = 0

  constructor(sink: Sink) {
    this.sink = sink
  }

  /** Adds a row to the running unit. */
  stage(row: Row): void {
    this.#staged[this.#stagedCount++] = row
  }

  /** Keeps the running unit's rows. With an origin none is merged, so any can be blamed or fallen back on. */
  keep(origin: SourceRecord | undefined): void {
    for (let i = 0; i < this.#stagedCount; i++) {
      const row = this.#staged[i]!
      if (origin !== undefined) row.origin = origin
      else if (row.id !== undefined && this.#merge(row)) continue
      this.#rows.push(row)
      this.bytes += SLOT_BYTES + this.sink.sizeOf(row)
    }
    this.#stagedCount = 0
  }

  undo(): void {
    this.#stagedCount = 0
  }

  drain(): Row[] {
    const rows = this.#rows
    this.#rows = []
    this.#latest = new Map()
    this.bytes = 0
    return rows
  }

  #merge(row: Row): boolean {
    const { sink } = this
    const index = this.#latest.get(row.id)
    if (index !== undefined) {
      const earlier = this.#rows[index]!
      const before = sink.sizeOf(earlier)
      const merged = sink.merge(earlier, row)
      if (merged !== undefined) {
        this.#rows[index] = merged
        this.bytes += sink.sizeOf(merged) - before
        return true
      }
    }
    this.#latest.set(row.id, this.#rows.length)
    return false
  }
}
