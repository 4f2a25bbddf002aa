import type { PressureSettings } from '../pressure/settings.ts'
import { RUN_BYTES } from './runs.ts'

const SEGMENT_BYTES = 16 * 1024 * 1024

export type Marks = Pick<PressureSettings, 'pauseShare' | 'resumeShare'>

/** The disk space that all of a worker's partitions share. */
export class DiskBudget {
  readonly limit: number
  /** Smaller under a small limit, since space is freed by the segment. */
  readonly segmentBytes: number
  used = 0
  /** Bytes that are on their way to the disk. */
  reserved = 0
  /** How many partitions are being filled. */
  sharers = 0
  readonly #marks: Marks

  constructor(limit: number, marks: Marks) {
    this.#marks = marks
    this.limit = limit
    this.segmentBytes = Math.min(SEGMENT_BYTES, limit / 16)
  }

  /** Small beside a partition's share, since space is taken by the frame. */
  get frameBytes(): number {
    return Math.min(RUN_BYTES, this.limit / Math.max(64, 16 * this.sharers))
  }

  /**
   * Whether a partition that holds `own` bytes may add `bytes`. One that is below an even share goes on past
   * the mark, up to the limit, so that a hot partition does not shut it out. An empty spool takes any frame.
   */
  admits(bytes: number, own: number, wasPaused: boolean): boolean {
    const taken = this.used + this.reserved
    const mark = this.limit * (wasPaused ? this.#marks.resumeShare : this.#marks.pauseShare)
    return taken === 0 || (taken + bytes <= this.limit && (taken < mark || own < mark / this.sharers))
  }
}
