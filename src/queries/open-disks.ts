import { setTimeout as sleep } from 'node:timers/promises'
import type { TaskRow } from '../engine/ports/ledger.ts'
import { Trouble } from '../error.ts'
import type { TaskId } from '../plan/task-id.ts'
import { sequenceOf } from '../state/commit-id.ts'
import type { Disk, Disks } from '../state/disk.ts'

/** A commit reaches the disk a moment after Postgres has it. A restore takes longer, and is not waited for. */
const LOOKS = 100
const LOOK_MS = 5

/** A worker's disks, of which queries may read those that its tasks have open. */
export class OpenDisks implements Disks {
  readonly #disks: Disks
  readonly #open = new Map<TaskId, Disk>()

  constructor(disks: Disks) {
    this.#disks = disks
  }

  tasks(): TaskId[] {
    return this.#disks.tasks()
  }

  async open(task: TaskId): Promise<Disk> {
    const disk = await this.#disks.open(task)
    const close = disk.close.bind(disk)
    disk.close = () => {
      this.#open.delete(task)
      return close()
    }
    this.#open.set(task, disk)
    return disk
  }

  remove(task: TaskId): Promise<void> {
    return this.#disks.remove(task)
  }

  isOpen(task: TaskId): boolean {
    return this.#open.has(task)
  }

  /** Calls `read` at a moment when the task's disk holds one whole commit, which is that of `row` or a later one. */
  async readAt<T>(row: TaskRow, read: (disk: Disk) => T): Promise<T | undefined> {
    for (let look = 0; look < LOOKS && this.isOpen(row.task); look++) {
      const disk = this.#open.get(row.task)!
      const { at, reach } = disk.marker
      if (at === reach && (at === row.state || sequenceOf(at) > sequenceOf(row.commit)))
        return unlessTroubled(() => read(disk))
      await sleep(LOOK_MS)
    }
    return undefined
  }
}

/** A disk that is full or damaged is its task's trouble, and Postgres has the answer too. */
function unlessTroubled<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch (error) {
    if (error instanceof Trouble) return undefined
    throw error
  }
}
