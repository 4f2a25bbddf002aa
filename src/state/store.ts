import type { Disk } from './disk.ts'
import type { EntryWriter } from './entries.ts'
import { keyBytes } from './key.ts'
import { decodeValue, encodeValue } from './value-codec.ts'
import { copyValue, lastCopyBytes } from './value-copy.ts'

/** The heap that an entry, its place in the map and its key take, without the key's characters. */
const ENTRY_BYTES = 112

interface Entry {
  readonly key: string
  /** Never handed out, and never changed in place. `null` where the key has no value. */
  value: unknown
  valueBytes: number
  dirty: boolean
}

/**
 * One named key-value store: a write-back cache in two generations over the task's disk. Nothing is evicted
 * key by key. The young generation holds the open batch's changes, and `age` drops the old one whole.
 */
export class Store {
  /** About how much heap the young generation takes. */
  youngBytes = 0
  readonly id: number
  readonly #disk: Disk
  #young = new Map<string, Entry>()
  #old = new Map<string, Entry>()
  #dirty: Entry[] = []
  /** A read is mostly followed by a write of the same key, which then needs no second lookup. */
  #last: Entry | undefined
  // The running unit's writes. Parallel arrays with a count allocate nothing per record.
  readonly #written: Entry[] = []
  readonly #writtenOver: unknown[] = []
  #writes = 0

  constructor(id: number, disk: Disk) {
    this.id = id
    this.#disk = disk
  }

  get changedKeys(): number {
    return this.#dirty.length
  }

  /** A copy of the key's value, or `null`. */
  get(key: string): unknown {
    return copyValue(this.#entry(key).value)
  }

  /** Stores a copy of the value. `null` deletes. */
  put(key: string, value: unknown): void {
    const entry = this.#last?.key === key ? this.#last : this.#entry(key)
    const copy = copyValue(value)
    this.#written[this.#writes] = entry
    this.#writtenOver[this.#writes++] = entry.value
    this.#set(entry, copy)
  }

  /** Keeps the running unit's writes. */
  keep(): void {
    while (this.#writes > 0) {
      const entry = this.#written[--this.#writes]!
      if (!entry.dirty) this.#dirty.push(entry)
      entry.dirty = true
    }
  }

  /** Takes the running unit's writes back. */
  undo(): void {
    while (this.#writes > 0) {
      this.#writes--
      this.#set(this.#written[this.#writes]!, copyValue(this.#writtenOver[this.#writes]))
    }
  }

  /** Writes out, in key order, what has changed since the last call. */
  drain(changes: EntryWriter): void {
    for (const entry of this.#dirty.sort((a, b) => (a.key < b.key ? -1 : 1))) {
      changes.add(keyBytes(this.id, entry.key), encodeValue(entry.value))
      entry.dirty = false
    }
    this.#dirty = []
  }

  /**
   * Drops the old generation, and makes the young one old. Call it only straight after `drain`, and read
   * nothing more until all that was drained before that is on the disk.
   */
  age(): void {
    this.#old = this.#young
    this.#young = new Map()
    this.#last = undefined
    this.youngBytes = 0
  }

  #entry(key: string): Entry {
    this.#last = this.#young.get(key) ?? this.#admit(key)
    return this.#last
  }

  #admit(key: string): Entry {
    const entry = this.#old.get(key) ?? this.#load(key)
    this.#young.set(entry.key, entry)
    this.youngBytes += ENTRY_BYTES + key.length + entry.valueBytes
    return entry
  }

  #load(key: string): Entry {
    const stored = this.#disk.get(keyBytes(this.id, key))
    // The copy measures the value.
    const value = copyValue(stored === undefined ? null : decodeValue(stored))
    return { key, value, valueBytes: lastCopyBytes(), dirty: false }
  }

  /** `copy` is the last copy that was made. */
  #set(entry: Entry, copy: unknown): void {
    const bytes = lastCopyBytes()
    this.youngBytes += bytes - entry.valueBytes
    entry.value = copy
    entry.valueBytes = bytes
  }
}
