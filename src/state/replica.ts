import type { TaskId } from '../plan/task-id.ts'
import { type CommitId, sequenceOf } from './commit-id.ts'
import type { Disk, Disks } from './disk.ts'
import { splitEntries } from './entries.ts'

/** One larger LMDB transaction makes the next hundred up to fifty times slower, through its free list. */
const KEYS_PER_TRANSACTION = 1000

/** A task's disk, and the markers that let it be trusted after a crash between any two transactions. */
export class Replica {
  readonly #disks: Disks
  readonly #task: TaskId
  #disk: Disk | undefined

  constructor(disks: Disks, task: TaskId) {
    this.#disks = disks
    this.#task = task
  }

  /** Only after `open`. */
  get disk(): Disk {
    return this.#disk!
  }

  async open(): Promise<void> {
    this.#disk ??= await this.#disks.open(this.#task)
  }

  async clear(): Promise<void> {
    await this.close()
    await this.#disks.remove(this.#task)
    await this.open()
  }

  async close(): Promise<void> {
    const disk = this.#disk
    this.#disk = undefined
    await disk?.close()
  }

  /** Moves the disk up to `commit` by applying all changes since its marker. Yields between transactions. */
  *apply(changes: Buffer, commit: CommitId): Generator<void> {
    const { at, reach: before } = this.disk.marker
    const reach = sequenceOf(before) > sequenceOf(commit) ? before : commit
    const runs = splitEntries(changes, KEYS_PER_TRANSACTION)
    const last = runs.pop() ?? changes
    for (const run of runs) {
      this.disk.write(run, { at, reach }, false)
      yield
    }
    this.disk.write(last, { at: commit, reach }, false)
  }
}
