import { randomInt } from 'node:crypto'
import { ByteWriter } from './byte-writer.ts'
import { ENTRY_HEADER_BYTES, Entry, writeEntry } from './entries.ts'
import { free } from './free.ts'
import { sortEntries } from './sort-entries.ts'
import { copySpan, equalBytes, hashSpan, Span } from './span.ts'

/** Differs by process, so that no input can be made to collide. No result depends on it. */
const SEED = randomInt(2 ** 31)
/** Before each entry stand its note, and then the room for its value, shifted left to take the flags. */
const PREFIX_BYTES = 8
const ROOM_BYTES = 4
const FLAG_BITS = 3
const CHANGED = 1
/** Only beside `CHANGED`: the key had no value before its first change. */
const NEW = 2
/** The key was added with no value, and none has been drained since. So nothing else knows of it. */
const UNKNOWN = 4
const FLAGS = CHANGED | NEW | UNKNOWN
/** Less waste than this is not worth a purge. */
const LEAST_WASTE_BYTES = 64 * 1024
const WASTE_SHARE = 0.2
/** Lets a small number grow by a few bytes without moving its entry. */
const SPARE_BYTES = 4
const FIRST_SLOTS = 16
const FIRST_BYTES = 256
const NO_VALUE = new Span()

/**
 * A hash table from bytes to bytes, outside the heap. Against a `Map` of objects it takes a third of the memory
 * and of the cache misses, and costs the collector nothing. Entries are named by position, and only `purge` removes any.
 */
export class EntryTable {
  /** The size of the entries that `drain` would give. */
  changedBytes = 0
  readonly #emptyDeletes: boolean
  #arena = new ByteWriter(FIRST_BYTES)
  /** Pairs of a hash and a position, probed linearly. Position 0 marks a free slot. */
  #slots = new Int32Array(2 * FIRST_SLOTS)
  #count = 0
  /** About how many bytes `purge` would free. */
  #waste = 0
  /** Until it is sorted, it may hold positions that entries have moved away from. */
  #changed: number[] = []
  #sorted = 0
  /** The entries that got a note while they were unchanged. */
  readonly #noted: number[] = []
  // The slot at which the last `find` ended, and its hash.
  #slot = 0
  #hash = 0
  readonly #entry = new Entry()
  readonly #value = new Span()

  /** With `emptyDeletes`, `drain` leaves out a key whose value is empty and was so before its changes. */
  constructor({ emptyDeletes } = { emptyDeletes: false }) {
    this.#emptyDeletes = emptyDeletes
  }

  /** About how much memory it takes. */
  get bytes(): number {
    return this.#arena.length + 16 * this.#count
  }

  /** The position of the key's entry, or 0. */
  find(key: Span): number {
    const slots = this.#slots
    const mask = slots.length - 2
    const hash = hashSpan(key, SEED)
    this.#hash = hash
    for (let slot = (hash << 1) & mask; ; slot = (slot + 2) & mask) {
      const at = slots[slot + 1]!
      if (at === 0 || (slots[slot] === hash && this.#hasKey(at, key))) {
        this.#slot = slot
        return at
      }
    }
  }

  /** Adds the key that the last `find` missed, as unchanged, and gives its position. */
  add(key: Span, value: Span = NO_VALUE): number {
    this.#reserve(key.length, value.length + SPARE_BYTES)
    const at = this.#append(key, value, value.length + SPARE_BYTES)
    if (value === NO_VALUE && this.#emptyDeletes) this.#arena.bytes[at - ROOM_BYTES]! |= UNKNOWN
    this.#slots[this.#slot] = this.#hash
    if (++this.#count * 3 > this.#slots.length) this.#growSlots()
    return at
  }

  /** Valid until the next call. */
  valueAt(at: number): Span {
    const arena = this.#arena
    const start = at + ENTRY_HEADER_BYTES + arena.view.getInt32(at, true)
    return this.#value.within(arena, start, start + arena.view.getInt32(at + 4, true))
  }

  /** Also for a position that the entry has moved away from. Valid until the next call. */
  keyAt(at: number): Span {
    return this.#entry.read(this.#arena, at).key
  }

  /** Changes an entry's value, and gives the position that it has now. */
  set(position: number, value: Span): number {
    const arena = this.#arena
    const room = arena.view.getInt32(position - ROOM_BYTES, true)
    const keyEnd = position + ENTRY_HEADER_BYTES + arena.view.getInt32(position, true)
    const lengthBefore = arena.view.getInt32(position + 4, true)
    const wasChanged = (room & CHANGED) !== 0
    const isNew = wasChanged ? (room & NEW) !== 0 : lengthBefore === 0 && this.#emptyDeletes
    if (wasChanged && (lengthBefore > 0 || !isNew)) this.changedBytes -= keyEnd - position + lengthBefore
    if (value.length > 0 || !isNew) this.changedBytes += keyEnd - position + value.length
    if (value.length === 0) this.#waste += lengthBefore + (room & UNKNOWN ? keyEnd - position : 0)
    if (value.length > room >>> FLAG_BITS) return this.#move(position, value, isNew)
    arena.view.setInt32(position + 4, value.length, true)
    copySpan(value, arena, keyEnd)
    if (!wasChanged) this.#mark(position, false, isNew)
    return position
  }

  /** False too for a position that an entry has moved away from. */
  isChanged(at: number): boolean {
    return (this.#arena.view.getUint8(at - ROOM_BYTES) & CHANGED) !== 0
  }

  /** What `setNote` has left at an entry. It turns 0 when the entry moves or the table is drained. */
  noteAt(at: number): number {
    return this.#arena.view.getInt32(at - PREFIX_BYTES, true)
  }

  setNote(at: number, note: number): void {
    if (!this.isChanged(at) && this.noteAt(at) === 0) this.#noted.push(at)
    this.#writeNote(at, note)
  }

  /** Does most of the work of `drain` ahead of it. Returns false if that has been done. */
  sortChanges(): boolean {
    if (this.#sorted === this.#changed.length) return false
    const positions = new Uint32Array(this.#changed.filter((at) => this.isChanged(at)))
    sortEntries(this.#arena.view, positions)
    this.#changed.length = this.#sorted = positions.length
    for (let i = 0; i < positions.length; i++) this.#changed[i] = positions[i]!
    return true
  }

  /** The entries that have been set since the last call, in key order. */
  drain(): Buffer {
    for (const at of this.#noted) this.#writeNote(at, 0)
    this.#noted.length = 0
    if (this.#changed.length === 0) return NO_VALUE.bytes
    this.sortChanges()
    const entries = new ByteWriter(this.changedBytes)
    for (const at of this.#changed) {
      const { key, value } = this.#entry.read(this.#arena, at)
      if (value.length > 0 || (this.#arena.bytes[at - ROOM_BYTES]! & NEW) === 0) {
        writeEntry(entries, key, value)
        this.#arena.bytes[at - ROOM_BYTES]! &= ~UNKNOWN
      }
      this.#unmark(at)
    }
    this.#changed = []
    this.changedBytes = this.#sorted = 0
    return entries.finish()
  }

  /**
   * Forgets the keys that have come and gone since they were added, and takes back the room of other deleted ones.
   * Windows and joins make many in a backlog. Returns whether it was worth it, and then no position is valid.
   */
  purge(leastBytes: number = LEAST_WASTE_BYTES): boolean {
    const from = this.#arena
    if (this.#waste < leastBytes || this.#waste < from.length * WASTE_SHARE) return false
    const slots = this.#slots
    const arena = new ByteWriter(from.length)
    this.#arena = arena
    this.#slots = new Int32Array(slots.length)
    this.#count = this.#changed.length = this.#noted.length = this.#sorted = this.#waste = 0
    for (let slot = 0; slot < slots.length; slot += 2) {
      const position = slots[slot + 1]!
      if (position === 0) continue
      const flags = from.view.getUint8(position - ROOM_BYTES) & FLAGS
      const { value } = this.#entry.read(from, position)
      if (flags === FLAGS && value.length === 0) continue
      const at = arena.length + PREFIX_BYTES
      arena.append(this.#value.within(from, position - PREFIX_BYTES, value.end))
      arena.reserve(SPARE_BYTES)
      arena.length += SPARE_BYTES
      arena.view.setInt32(at - ROOM_BYTES, ((value.length + SPARE_BYTES) << FLAG_BITS) | flags, true)
      place(this.#slots, slots[slot]!, at)
      this.#count++
      if (flags & CHANGED) this.#changed.push(at)
      else this.#writeNote(at, 0)
    }
    free(from.bytes)
    free(slots)
    return true
  }

  /** Empties a table that has been drained. It gives its memory back, since tasks take turns to need much. */
  clear(): void {
    if (this.#count === 0) return
    const slots = 2 ** Math.ceil(Math.log2(Math.max(this.#count, FIRST_SLOTS)))
    free(this.#arena.bytes)
    free(this.#slots)
    this.#arena = new ByteWriter(this.#arena.length + (this.#arena.length >> 1) + FIRST_BYTES)
    this.#slots = new Int32Array(2 * slots)
    this.#count = this.#changed.length = this.#sorted = this.#waste = 0
  }

  /** No span into the arena may be read after this. */
  #reserve(key: number, room: number): void {
    const before = this.#arena.bytes
    this.#arena.reserve(PREFIX_BYTES + ENTRY_HEADER_BYTES + key + room)
    if (this.#arena.bytes !== before) free(before)
  }

  #hasKey(at: number, key: Span): boolean {
    const { view } = this.#arena
    const length = view.getInt32(at, true)
    return length === key.length && equalBytes(view, at + ENTRY_HEADER_BYTES, key.view, key.start, length)
  }

  /** Writes an entry in the room reserved at the end, for the slot at which the last `find` ended. */
  #append(key: Span, value: Span, room: number): number {
    const arena = this.#arena
    const at = arena.length + PREFIX_BYTES
    arena.view.setInt32(at - PREFIX_BYTES, 0, true)
    arena.view.setInt32(at - ROOM_BYTES, room << FLAG_BITS, true)
    arena.length = at
    writeEntry(arena, key, value)
    arena.length += room - value.length
    this.#slots[this.#slot + 1] = at
    return at
  }

  #move(position: number, value: Span, isNew: boolean): number {
    const arena = this.#arena
    this.#reserve(arena.view.getInt32(position, true), 2 * value.length + SPARE_BYTES)
    const { key, value: stored } = this.#entry.read(arena, position)
    const isLast =
      stored.start + (arena.view.getInt32(position - ROOM_BYTES, true) >>> FLAG_BITS) === arena.length
    const isListed = isLast && this.isChanged(position)
    const unknown = arena.bytes[position - ROOM_BYTES]! & UNKNOWN
    this.#unmark(position)
    this.find(key)
    // The last entry grows where it is. Any other leaves a hole, so it takes room for the next growth too.
    if (isLast) arena.length = position - PREFIX_BYTES
    const at = this.#append(key, value, value.length + SPARE_BYTES + (isLast ? 0 : value.length >> 1))
    arena.bytes[at - ROOM_BYTES]! |= unknown
    this.#mark(at, isListed, isNew)
    return at
  }

  #mark(at: number, isListed: boolean, isNew: boolean): void {
    this.#arena.bytes[at - ROOM_BYTES]! |= isNew ? CHANGED | NEW : CHANGED
    if (!isListed) this.#changed.push(at)
  }

  #writeNote(at: number, note: number): void {
    this.#arena.view.setInt32(at - PREFIX_BYTES, note, true)
  }

  #unmark(at: number): void {
    this.#writeNote(at, 0)
    this.#arena.bytes[at - ROOM_BYTES]! &= ~(CHANGED | NEW)
  }

  #growSlots(): void {
    const old = this.#slots
    const slots = new Int32Array(2 * old.length)
    for (let from = 0; from < old.length; from += 2)
      if (old[from + 1] !== 0) place(slots, old[from]!, old[from + 1]!)
    this.#slots = slots
    free(old)
  }
}

function place(slots: Int32Array, hash: number, at: number): void {
  const mask = slots.length - 2
  let slot = (hash << 1) & mask
  while (slots[slot + 1] !== 0) slot = (slot + 2) & mask
  slots[slot] = hash
  slots[slot + 1] = at
}
