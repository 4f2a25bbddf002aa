import type { Disk, Marker } from './disk.ts'
import { mergeEntries } from './merge-entries.ts'
import type { Span } from './span.ts'

/** Writes are gathered until there are so many, or they would pass so many bytes. */
const MOST_WRITES = 64
const MOST_BYTES = 32 * 1024

/**
 * Joins small writes into one transaction, which is made before anything is read. Under live traffic, a transaction
 * for each task and commit would take a fifth of the thread's work. After a crash the disk is only a few commits behind.
 */
export class GatheringDisk implements Disk {
  readonly #disk: Disk
  #gathered: Buffer[] = []
  #bytes = 0
  /** That of the last write that was gathered. */
  #marker: Marker | undefined
  /** Set once damage has cost it writes. A query may be the one to hear of that, so the task must too. */
  #loss: unknown

  constructor(disk: Disk) {
    this.#disk = disk
  }

  get marker(): Marker {
    return this.#marker ?? this.#disk.marker
  }

  get(key: Span): Span | undefined {
    return this.#settled().get(key)
  }

  write(entries: Buffer, marker: Marker, append: boolean): void {
    if (this.#gathered.length === MOST_WRITES || this.#bytes + entries.length > MOST_BYTES) this.#settled()
    if (append || entries.length > MOST_BYTES || this.#disk.marker.at === null) {
      this.#settled().write(entries, marker, append)
      return
    }
    this.#gathered.push(Buffer.from(entries))
    this.#bytes += entries.length
    this.#marker = marker
  }

  scan(...range: Parameters<Disk['scan']>): ReturnType<Disk['scan']> {
    return this.#settled().scan(...range)
  }

  walk(...range: Parameters<Disk['walk']>): void {
    this.#settled().walk(...range)
  }

  close(): Promise<void> {
    try {
      this.#settled()
    } catch {
      // Its own marker tells the next restore what is missing.
    }
    return this.#disk.close()
  }

  /** The disk, with all that was gathered on it. A write that fails is tried again, unless the disk is damaged. */
  #settled(): Disk {
    const disk = this.#disk
    if (this.#loss !== undefined) throw this.#loss
    if (this.#marker === undefined) return disk
    try {
      disk.write(mergeEntries(this.#gathered), this.#marker, false)
    } catch (error) {
      if (disk.marker.at !== null) throw error
      this.#loss = error
      this.#forget()
      throw error
    }
    this.#forget()
    return disk
  }

  #forget(): void {
    this.#gathered = []
    this.#bytes = 0
    this.#marker = undefined
  }
}
