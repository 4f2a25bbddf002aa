import { Ceilings } from './ceilings.ts'
import type { Disk } from './disk.ts'
import { EntryTable } from './entry-table.ts'
import { FreshPrefixes } from './fresh-prefixes.ts'
import { keyBytes, textOfBytes } from './key.ts'
import { KeyIndex } from './key-index.ts'
import { Span } from './span.ts'
import { UndoLog } from './undo-log.ts'

const NO_VALUE = new Span()

/**
 * One number for each key, kept until the batch is sealed. It may be forgotten at any time, and is 0 then.
 * The cache has room for it beside the key that it last found, which spares the holder a lookup of its own.
 */
export interface KeyNotes {
  /** Where the note of a record's key is for the rest of the unit, or 0 unless state has just been at that key. */
  placeOf(key: unknown): number
  noteAt(place: number): number
  setNote(place: number, note: number): void
}

/**
 * A task's write-back cache over its disk, in two generations. Nothing is evicted key by key: the young
 * generation holds the open batch's changes, and `age` drops the old one whole.
 */
export class Cache implements KeyNotes {
  readonly #disk: Disk
  #young = new EntryTable({ emptyDeletes: true })
  #old = new EntryTable({ emptyDeletes: true })
  /** Those of the ordered stores, by store. */
  readonly #indexes = new Map<number, KeyIndex>()
  readonly #fresh = new FreshPrefixes()
  /** Whatever has reached the disk since they were read is in the cache too, until it ages. */
  #ceilings: Ceilings
  // A read is mostly followed by a write of the same key, which then needs no second lookup.
  #lastStore = 0
  #lastKey = ''
  #lastPrefix = ''
  #lastAt = 0
  #alias: object | undefined
  #aliasAt = 0
  readonly #undoLog = new UndoLog()
  #lookups = 0
  #misses = 0

  constructor(disk: Disk) {
    this.#disk = disk
    this.#ceilings = new Ceilings(disk)
  }

  /** The memory that the young generation takes. */
  get bytes(): number {
    let bytes = this.#young.bytes
    if (this.#indexes.size > 0) for (const index of this.#indexes.values()) bytes += index.bytes
    return bytes
  }

  /** The size of what `drain` would give. */
  get changedBytes(): number {
    return this.#young.changedBytes
  }

  /** The lookups since the last call. A miss is one that was left to the disk. */
  takeCounts(): { hits: number; misses: number } {
    const counts = { hits: this.#lookups - this.#misses, misses: this.#misses }
    this.#lookups = this.#misses = 0
    return counts
  }

  /** Starts to keep the order of a store's keys. Call it once, before the store is written. */
  order(store: number): KeyIndex {
    const index = new KeyIndex(store, this.#disk, (key) => this.#isDeleted(store, key))
    this.#indexes.set(store, index)
    return index
  }

  /** The key is `prefix + key`, which is never joined. Empty where it has no value. Valid until the next call. */
  get(store: number, key: string, prefix = ''): Span {
    const at = this.#locate(store, key, prefix)
    return this.#young.valueAt(at)
  }

  /** As `get`, for a key that will hardly be read again. It takes no room in the cache. */
  peek(store: number, text: string, prefix: string): Span {
    const key = keyBytes(store, text, prefix)
    this.#lookups++
    const at = this.#young.find(key)
    return at === 0 ? (this.#fetch(key, store, prefix) ?? NO_VALUE) : this.#young.valueAt(at)
  }

  /** Says that no key with this prefix has a value, which spares lookups under it the disk for a while. */
  begin(store: number, prefix: string): void {
    this.#fresh.add(store, prefix)
  }

  put(store: number, key: string, value: Span, prefix = ''): void {
    const before = this.get(store, key, prefix)
    this.#undoLog.push(this.#lastAt, before)
    this.#replaceLast(before, value)
  }

  /** Says that a record's key, which is a new object, stands for the key that was last written. */
  alias(key: object): void {
    this.#alias = key
    this.#aliasAt = this.#lastAt
  }

  placeOf(key: unknown): number {
    if (this.#lastStore === 0) return 0
    if (typeof key === 'string') return key === this.#lastKey ? this.#lastAt : 0
    return key === this.#alias ? this.#aliasAt : 0
  }

  noteAt(place: number): number {
    return this.#young.noteAt(place)
  }

  setNote(place: number, note: number): void {
    this.#young.setNote(place, note)
  }

  /** How often the running unit has written. */
  get writes(): number {
    return this.#undoLog.count
  }

  /** Keeps the running unit's writes. */
  keep(): void {
    this.#undoLog.clear()
  }

  /** Takes the running unit's writes back. */
  undo(): void {
    while (this.#undoLog.count > 0) {
      const { at, before } = this.#undoLog.pop()
      const key = this.#young.keyAt(at)
      this.#replaceLast(this.get(key.view.getUint16(key.start), textOfBytes(key)), before)
    }
  }

  /** Between units, frees the room of deleted keys, if that is worth it. */
  purge(leastBytes?: number): void {
    if (this.#young.purge(leastBytes)) this.#lastStore = 0
  }

  /** Does most of the work of `drain` ahead of it. Returns false if that has been done. */
  presort(): boolean {
    return this.#young.sortChanges()
  }

  /** What has been written since the last call, as entries in key order. */
  drain(): Buffer {
    return this.#young.drain()
  }

  /**
   * Drops the old generation, and makes the young one old. Call it only straight after `drain`, and read
   * nothing more until all that was drained before that is on the disk.
   */
  age(): void {
    const dropped = this.#old
    dropped.clear()
    this.#old = this.#young
    this.#young = dropped
    this.#lastStore = 0
    this.#fresh.age()
    this.#ceilings = new Ceilings(this.#disk)
    for (const index of this.#indexes.values()) index.age()
  }

  #replaceLast(before: Span, value: Span): void {
    if (before.length === 0 && value.length > 0)
      this.#indexes.get(this.#lastStore)?.add(this.#lastPrefix + this.#lastKey)
    if (before.length > 0 && value.length === 0)
      this.#indexes.get(this.#lastStore)?.delete(this.#lastPrefix + this.#lastKey)
    this.#lastAt = this.#young.set(this.#lastAt, value)
  }

  #isDeleted(store: number, text: string): boolean {
    const key = keyBytes(store, text)
    const young = this.#young.find(key)
    const table = young === 0 ? this.#old : this.#young
    const at = young || table.find(key)
    return at !== 0 && table.valueAt(at).length === 0
  }

  /** The position of the key in the young generation, into which it is brought if need be. */
  #locate(store: number, text: string, prefix: string): number {
    if (store === this.#lastStore && text === this.#lastKey && prefix === this.#lastPrefix)
      return this.#lastAt
    const key = keyBytes(store, text, prefix)
    this.#lookups++
    this.#lastAt = this.#young.find(key) || this.#young.add(key, this.#fetch(key, store, prefix))
    this.#lastStore = store
    this.#lastKey = text
    this.#lastPrefix = prefix
    return this.#lastAt
  }

  #fetch(key: Span, store: number, prefix: string): Span | undefined {
    if (this.#fresh.isYoung(store, prefix)) return undefined
    const at = this.#old.find(key)
    if (at !== 0) return this.#old.valueAt(at)
    if (this.#fresh.isOld(store, prefix)) return undefined
    this.#misses++
    return this.#ceilings.isAbove(store, key) ? undefined : this.#disk.get(key)
  }
}
