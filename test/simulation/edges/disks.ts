import type { TaskId } from '../../../src/plan/task-id.ts'
import type { Disk, Disks } from '../../../src/state/disk.ts'
import { emptyFolder, type Folder } from '../../../src/state/memory-disk.ts'
import type { Process } from '../world/process.ts'
import type { World } from '../world/world.ts'
import { FakeDisk } from './disk.ts'

/** The files of one slot. They outlast its processes. */
export type Volume = Map<TaskId, Folder>

export function copyVolume(volume: Volume): Volume {
  const copy = ({ marker, entries }: Folder): Folder => ({ marker, entries: entries.clone() })
  return new Map(volume.entries().map(([task, folder]) => [task, copy(folder)]))
}

export class FakeDisks implements Disks {
  readonly #world: World
  readonly #process: Process
  readonly #volume: Volume
  readonly #disks = new Map<TaskId, FakeDisk>()

  constructor(world: World, process: Process, volume: Volume) {
    this.#world = world
    this.#process = process
    this.#volume = volume
  }

  get opened(): TaskId[] {
    return [...this.#disks].filter(([, disk]) => disk.isOpen).map(([task]) => task)
  }

  tasks(): TaskId[] {
    return [...this.#volume.keys()]
  }

  async open(task: TaskId): Promise<Disk> {
    await this.#whileClosed(task)
    const folder = this.#volume.get(task) ?? emptyFolder()
    const disk = new FakeDisk(this.#world, this.#process, folder)
    this.#volume.set(task, folder)
    this.#disks.set(task, disk)
    return disk
  }

  async remove(task: TaskId): Promise<void> {
    await this.#whileClosed(task)
    this.#volume.delete(task)
  }

  async #whileClosed(task: TaskId): Promise<void> {
    this.#process.mayCrash('crash at a call', 0.01)
    await this.#process.turn(this.#world.random.spread(0.1, 50))
    if (this.#disks.get(task)?.isOpen) this.#world.fail(`disk: ${task} is opened or removed while it is open`)
  }
}
