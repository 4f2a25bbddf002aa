import { compress } from '../state/blob.ts'
import type { CommitId } from '../state/commit-id.ts'
import type { Disk } from '../state/disk.ts'
import { free } from '../state/free.ts'
import type { Changes, SnapshotPart, TaskRow } from './ports/ledger.ts'

const CHUNK_BYTES = 64 * 1024
/** Below this, a changelog is not worth compacting. */
const SMALL_LOG_BYTES = 256 * 1024
/** What a blob costs beside its entries, so that many small ones are compacted too. */
const BLOB_BYTES = 256
/** Bytes of snapshot for each byte of changelog. The log grows by about half while it is being compacted. */
const PACE = 2

export function logCost(changes: Changes | undefined): number {
  return changes === undefined ? 0 : BLOB_BYTES + changes.entries.length
}

export function needsCompaction(row: TaskRow): boolean {
  return row.logBytes > Math.max(SMALL_LOG_BYTES, row.snapshot?.bytes ?? 0)
}

/** Scans a task's disk into a new snapshot. Its chunks ride in the task's commits, so the fence covers them. */
export class Compaction {
  readonly #disk: Disk
  readonly #start: TaskRow
  /** Those still to scan. The keys of a retired store are left behind. */
  readonly #stores: number[]
  #after: Buffer | null = null
  #id: CommitId | undefined
  #sealedChunks = 0
  #bytes = 0
  #chunks: Buffer[] = []
  #allowance = CHUNK_BYTES

  /** The disk must be at the state of `start`. */
  constructor(disk: Disk, stores: number[], start: TaskRow) {
    this.#disk = disk
    this.#stores = stores.toSorted((a, b) => a - b)
    this.#start = start
  }

  get isScanned(): boolean {
    return this.#stores.length === 0
  }

  get hasMoved(): boolean {
    return this.#chunks.length > 0 || this.isScanned
  }

  /** Scans one chunk, unless the open batch has its share. */
  step(lastLogCost: number): boolean {
    if (this.isScanned || this.#allowance + PACE * lastLogCost <= 0) return false
    const { entries, next } = this.#disk.scan(this.#stores[0]!, this.#after, CHUNK_BYTES)
    this.#after = next
    if (next === null) this.#stores.shift()
    if (entries.length > 0) this.#chunks.push(compress(entries))
    this.#bytes += entries.length
    this.#allowance -= entries.length
    free(entries)
    return true
  }

  /** Takes the chunks for a commit. After the last ones, it makes that commit's `row` publish the snapshot. */
  seal(row: TaskRow): SnapshotPart {
    this.#id ??= row.commit
    const part = { id: this.#id, firstChunk: this.#sealedChunks, chunks: this.#chunks }
    this.#sealedChunks += this.#chunks.length
    this.#chunks = []
    this.#allowance = CHUNK_BYTES
    if (this.isScanned) {
      row.snapshot = {
        id: this.#id,
        label: this.#start.state,
        chunks: this.#sealedChunks,
        bytes: this.#bytes,
      }
      row.logBytes -= this.#start.logBytes
    }
    return part
  }
}
