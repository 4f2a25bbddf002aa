import type { Entry } from '../places/place.ts'

/** However old a file looks, it is watched for this long. */
export const GLANCE_MS = 1000
/** No server's clock, or its idea of UTC, is this far out. */
const LONG_AGO_MS = 24 * 3_600_000

interface Watch {
  stamp: string
  /** When the file was first seen with this stamp, and for how long it had surely had it by then. */
  seenAt: number
  quietMs: number
}

/** Tells the files that have stopped changing from those that may still be uploading. */
export class Settling {
  readonly #settleMs: number
  #watched = new Map<string, Watch>()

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
      this.#watched.set(entry.name, known?.stamp === entry.stamp ? known : watchOf(entry, now))
      const settledAt = this.quietAt(entry, this.#settleMs)
      if (settledAt <= began || this.#settleMs === 0) settled.push(entry)
      else nextAt = Math.min(nextAt, settledAt)
    }
    return { settled, nextAt }
  }

  /** When a file of the last listing will have stayed the same for so long. */
  quietAt({ name }: Entry, ms: number): number {
    const { seenAt, quietMs } = this.#watched.get(name)!
    return seenAt + Math.max(ms - quietMs, Math.min(ms, this.#settleMs, GLANCE_MS))
  }
}

function watchOf({ stamp, modified, quietMs }: Entry, now: number): Watch {
  return { stamp, seenAt: now, quietMs: Math.max(quietMs ?? now - modified - LONG_AGO_MS, 0) }
}
