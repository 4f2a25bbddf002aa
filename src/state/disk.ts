import type { TaskId } from '../plan/task-id.ts'
import type { CommitId } from './commit-id.ts'
import { Span } from './span.ts'

/** A disk sorts keys by this many bytes. Keys that agree in all of them lie together, in any order. */
export const SORTED_KEY_BYTES = 448

const part = new Span()

/** The part of a key that a disk sorts by. Valid until the next call. */
export function sortedPart(key: Span): Span {
  return part.within(key, key.start, Math.min(key.end, key.start + SORTED_KEY_BYTES))
}

/** Says what a disk holds. It is written in the same transaction as the entries that it describes. */
export interface Marker {
  /** Every change up to this commit is on the disk. `null` where a snapshot was not loaded to its end. */
  at: CommitId | null
  /** No value on the disk is newer than this commit. It is ahead of `at` while changes are being applied. */
  reach: CommitId
}

/** One task's local copy of its state: sorted bytes. A failed call throws `Trouble`. */
export interface Disk {
  /** Both ids are `NO_COMMIT` on a new disk. `at` turns `null` once the disk is found to be damaged. */
  readonly marker: Marker
  /** The result is valid until the next call. */
  get(key: Span): Span | undefined
  /** One transaction. With `append`, the entries come in the order of a `scan`, after all that is there. */
  write(entries: Buffer, marker: Marker, append: boolean): void
  /** Entries of one store, until they pass `maxBytes`. `next` resumes the scan, and is `null` at its end. */
  scan(store: number, after: Buffer | null, maxBytes: number): { entries: Buffer; next: Buffer | null }
  /**
   * Visits the keys in `[from, to)` until `visit` returns false. Neither bound is longer than
   * `SORTED_KEY_BYTES`. A key is valid only during its visit, in which the disk may not be used.
   */
  walk(from: Span, to: Span, isReverse: boolean, visit: (key: Span) => boolean): void
  close(): Promise<void>
}

/** A worker's local storage. */
export interface Disks {
  /** The tasks that have state here, however stale. */
  tasks(): TaskId[]
  open(task: TaskId): Promise<Disk>
  /** Deletes the state of a task whose disk is closed. */
  remove(task: TaskId): Promise<void>
}
