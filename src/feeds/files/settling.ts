import type { Entry } from '../places/place.ts'

/** However old a file looks, it is watched for this long. */
export const GLANCE_MS = 1000
/** No server's clock, or its idea of UTC, is this far out. */
const LONG_AGO_MS = 24 * 3_600_000

/** Tells the files that have stopped changing from those that may still be uploading. */
export class Settling {
  readonly #settleMs: number
  /** When each file may be read, if it still has this stamp. */
  #watched = new Map<string, { stamp: string; settledAt: number }>()

  constructor(settleMs: number) {
    this.#settleMs = settleMs
  }

  /** Takes the unread files of a listing. Gives those that have settled, and when the next of the others may have. */
  sort(entries: Entry[], began: number, now: number): { settled: Entry[]; nextAt: number } {
    const earlier = this.#watched
    this.#watched = new Map()
    const settled: Entry[] = []
    let nextAt = Number.POSITIVE_INFINITY
    for (const entry of entries) {
      const known = earlier.get(entry.name)
      const settledAt = known?.stamp === entry.stamp ? known.settledAt : now + this.#waitFor(entry, now)
      this.#watched.set(entry.name, { stamp: entry.stamp, settledAt })
      if (settledAt <= began || this.#settleMs === 0) settled.push(entry)
      else nextAt = Math.min(nextAt, settledAt)
    }
    return { settled, nextAt }
  }

  #waitFor({ modified, quietMs }: Entry, now: number): number {
    const quiet = Math.max(quietMs ?? now - modified - LONG_AGO_MS, 0)
    return Math.max(this.#settleMs - quiet, Math.min(this.#settleMs, GLANCE_MS))
  }
}
