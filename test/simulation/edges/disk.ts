import { Trouble } from '../../../src/error.ts'
import { ByteWriter } from '../../../src/state/byte-writer.ts'
import { NO_COMMIT } from '../../../src/state/commit-id.ts'
import type { Disk, Marker } from '../../../src/state/disk.ts'
import { EntryReader, writeEntry } from '../../../src/state/entries.ts'
import { Span } from '../../../src/state/span.ts'
import type { Process } from '../world/process.ts'
import type { World } from '../world/world.ts'

/** One task's files. Keys are their bytes as Latin-1, which sorts as the bytes do. */
export interface Folder {
  marker: Marker
  entries: Map<string, Buffer>
}

function textOf({ bytes, start, end }: Span): string {
  return bytes.toString('latin1', start, end)
}

/** A write is all or nothing, as an LMDB transaction is, and the process can die after any of them. */
export class FakeDisk implements Disk {
  marker: Marker
  isOpen = true
  readonly #world: World
  readonly #process: Process
  readonly #folder: Folder

  constructor(world: World, process: Process, folder: Folder) {
    this.#world = world
    this.#process = process
    this.#folder = folder
    this.marker = folder.marker
  }

  get(key: Span): Span | undefined {
    this.#read(0.0005)
    const value = this.#folder.entries.get(textOf(key))
    return value && new Span(value)
  }

  write(entries: Buffer, marker: Marker, append: boolean): void {
    this.#use()
    const world = this.#world
    const folder = this.#folder
    const isPartial = marker.at === folder.marker.at
    if (world.suffers('disk write error') || world.strikes('disk write error', isPartial ? 0.05 : 0.01)) {
      throw new Trouble('STATE_DISK', 'cannot write state: no space left')
    }
    let last = append ? ([...folder.entries.keys()].sort().at(-1) ?? '') : ''
    for (const reader = new EntryReader(Buffer.from(entries)); reader.next(); ) {
      const key = textOf(reader.key)
      const { bytes, start, end } = reader.value
      if (append && key <= last) world.fail('disk: a snapshot is out of order')
      last = key
      if (start === end) folder.entries.delete(key)
      else folder.entries.set(key, bytes.subarray(start, end))
    }
    this.marker = folder.marker = { ...marker }
    world.say(`${this.#process.name}: disk is at ${marker.at}, reach ${marker.reach}`)

    if (append && marker.at !== null) world.count('snapshot loaded')
    if (marker.at === null) this.#process.mayCrash('crash in a half-loaded snapshot', 0.08)
    else if (append) this.#process.mayCrash('crash just after loading a snapshot', 0.2)
    else if (isPartial) this.#process.mayCrash('crash in a half-applied commit', 0.25)
    else this.#process.mayCrash('crash between disk transactions', 0.01)
  }

  scan(store: number, after: Buffer | null, maxBytes: number): { entries: Buffer; next: Buffer | null } {
    this.#read(0.01)
    const prefix = String.fromCharCode(store >> 8, store & 0xff)
    const from = after?.toString('latin1') ?? ''
    const keys = [...this.#folder.entries.keys()].filter((key) => key.startsWith(prefix) && key > from)
    const entries = new ByteWriter(1024)
    for (const key of keys.sort()) {
      const next = Buffer.from(key, 'latin1')
      writeEntry(entries, new Span(next), new Span(this.#folder.entries.get(key)!))
      if (entries.length >= maxBytes) return { entries: entries.finish(), next }
    }
    return { entries: entries.finish(), next: null }
  }

  walk(from: Span, to: Span, isReverse: boolean, visit: (key: Span) => boolean): void {
    this.#read(0.002)
    const [low, high] = [textOf(from), textOf(to)]
    const keys = [...this.#folder.entries.keys()].filter((key) => key >= low && key < high).sort()
    if (isReverse) keys.reverse()
    keys.every((key) => visit(new Span(Buffer.from(key, 'latin1'))))
  }

  async close(): Promise<void> {
    await this.#process.turn(this.#world.random.spread(0.1, 20))
    this.isOpen = false
  }

  #use(): void {
    if (this.#process.state === 'dead') throw new Trouble('STATE_DISK', 'the process is gone')
    if (!this.isOpen) this.#world.fail('disk: it is used after it was closed')
  }

  #read(damageChance: number): void {
    this.#use()
    if (!this.#world.strikes('disk damage', damageChance)) return
    this.#folder.entries.clear()
    // The marker on file stands for the audit, which finds the damage when the folder is next opened.
    this.marker = this.#folder.marker = { at: null, reach: NO_COMMIT }
    throw new Trouble('STATE_DAMAGED', 'the state is damaged')
  }
}
