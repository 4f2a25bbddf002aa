import type { TaskId } from '../../plan/task-id.ts'
import type { Disk, Disks } from '../../state/disk.ts'
import { emptyFolder, type Folder, MemoryDisk } from '../../state/memory-disk.ts'

/** One worker's local storage, which may outlast the worker. */
export class MemoryDisks implements Disks {
  readonly #folders = new Map<TaskId, Folder>()

  tasks(): TaskId[] {
    return [...this.#folders.keys()]
  }

  async open(task: TaskId): Promise<Disk> {
    const folder = this.#folders.get(task) ?? emptyFolder()
    this.#folders.set(task, folder)
    return new MemoryDisk(folder)
  }

  async remove(task: TaskId): Promise<void> {
    this.#folders.delete(task)
  }
}
