import { Trouble } from '../../../src/error.ts'
import { NO_COMMIT } from '../../../src/state/commit-id.ts'
import type { Marker } from '../../../src/state/disk.ts'
import { EntryReader } from '../../../src/state/entries.ts'
import { type Folder, MemoryDisk, textOf } from '../../../src/state/memory-disk.ts'
import type { Span } from '../../../src/state/span.ts'
import type { Process } from '../world/process.ts'
import type { World } from '../world/world.ts'

/** A write is all or nothing, as an LMDB transaction is, and the process can die after any of them. */
export class FakeDisk extends MemoryDisk {
  isOpen = true
  readonly #world: World
  readonly #process: Process

  constructor(world: World, process: Process, folder: Folder) {
    super(folder)
    this.#world = world
    this.#process = process
  }

  override get(key: Span): Span | undefined {
    this.#read(0.0005)
    return super.get(key)
  }

  override write(entries: Buffer, marker: Marker, append: boolean): void {
    this.#use()
    const world = this.#world
    const isPartial = marker.at === this.marker.at
    if (world.suffers('disk write error') || world.strikes('disk write error', isPartial ? 0.05 : 0.01)) {
      throw new Trouble('STATE_DISK', 'cannot write state: no space left')
    }
    if (append) this.#checkOrder(entries)
    super.write(entries, marker, append)
    world.say(`${this.#process.name}: disk is at ${marker.at}, reach ${marker.reach}`)

    if (append && marker.at !== null) world.count('snapshot loaded')
    if (marker.at === null) this.#process.mayCrash('crash in a half-loaded snapshot', 0.08)
    else if (append) this.#process.mayCrash('crash just after loading a snapshot', 0.2)
    else if (isPartial) this.#process.mayCrash('crash in a half-applied commit', 0.25)
    else this.#process.mayCrash('crash between disk transactions', 0.01)
  }

  override scan(...range: Parameters<MemoryDisk['scan']>): ReturnType<MemoryDisk['scan']> {
    this.#read(0.01)
    return super.scan(...range)
  }

  override walk(...range: Parameters<MemoryDisk['walk']>): void {
    this.#read(0.0005)
    super.walk(...range)
  }

  override async close(): Promise<void> {
    await this.#process.turn(this.#world.random.spread(0.1, 20))
    this.isOpen = false
  }

  #checkOrder(entries: Buffer): void {
    let last = this.folder.entries.maxKey() ?? ''
    for (const reader = new EntryReader(entries); reader.next(); last = textOf(reader.key)) {
      if (textOf(reader.key) <= last) this.#world.fail('disk: a snapshot is out of order')
    }
  }

  #use(): void {
    if (this.#process.state === 'dead') throw new Trouble('STATE_DISK', 'the process is gone')
    if (!this.isOpen) this.#world.fail('disk: it is used after it was closed')
  }

  #read(damageChance: number): void {
    this.#use()
    if (!this.#world.strikes('disk damage', damageChance)) return
    this.folder.entries.clear()
    // The marker on file stands for the audit, which finds the damage when the folder is next opened.
    this.folder.marker = { at: null, reach: NO_COMMIT }
    throw new Trouble('STATE_DAMAGED', 'the state is damaged')
  }
}
