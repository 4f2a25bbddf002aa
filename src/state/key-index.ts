import type { Disk } from './disk.ts'
import { isBefore, type KeyRange, KeyRanges } from './key-ranges.ts'
import { type KeyRun, runBefore, runFrom } from './key-run.ts'
import { sortedKeys } from './sorted-keys.ts'

/** How many keys a seek reads from the disk at first, and how many once it goes on from known ones. */
const SHORT_RUN = 8
const LONG_RUN = 256
/** The heap that a key takes beside its characters, and that a range takes beside its bounds. */
const KEY_BYTES = 80
const RANGE_BYTES = 200

/**
 * The order of one store's keys. It has the keys that may not be on the disk yet, and all those of the ranges
 * that it has read from there. A deleted key is simply gone, so no seek passes over it more than once.
 */
export class KeyIndex {
  /** About how much memory its young generation takes. */
  bytes = 0
  readonly #store: number
  readonly #disk: Disk
  readonly #isDeleted: (key: string) => boolean
  // They age with the cache's generations. No key is in both.
  #young = sortedKeys<undefined>()
  #old = sortedKeys<undefined>()
  /** Where the disk has nothing to add. */
  #known = new KeyRanges()
  readonly #pair: [string, undefined] = ['', undefined]
  /** What `last` gave last, until a key is added or deleted. A busy key's sessions ask the same for each record. */
  #answer: (KeyRange & { key: string | undefined }) | undefined

  /** `isDeleted` says whether the cache has deleted a key that the disk may still have. */
  constructor(store: number, disk: Disk, isDeleted: (key: string) => boolean) {
    this.#store = store
    this.#disk = disk
    this.#isDeleted = isDeleted
  }

  add(key: string): void {
    this.#answer = undefined
    if (this.#young.set(key, undefined)) this.bytes += KEY_BYTES + key.length
  }

  delete(key: string): void {
    this.#answer = undefined
    if (this.#young.delete(key)) this.bytes -= KEY_BYTES + key.length
    else this.#old.delete(key)
  }

  age(): void {
    this.#old = this.#young
    this.#young = sortedKeys()
    this.#known = new KeyRanges()
    this.bytes = 0
  }

  /** The lowest key from `from` on, or after it, that is before `to`. */
  first(from: string, to: string | undefined, isInclusive: boolean): string | undefined {
    if (!isBefore(from, to)) return undefined
    let known = this.#known.at(from) ?? this.#learn(runFrom(this.#disk, this.#store, { from, to }, SHORT_RUN))
    for (;;) {
      const key = this.#above(from, isInclusive)
      if (key !== undefined && isBefore(key, known.to)) return isBefore(key, to) ? key : undefined
      if (known.to === undefined || !isBefore(known.to, to)) return undefined
      known = this.#learn(runFrom(this.#disk, this.#store, { from: known.to, to }, LONG_RUN))
    }
  }

  /** The highest key in `[from, to)`. */
  last(from: string, to: string | undefined): string | undefined {
    if (this.#answer?.from !== from || this.#answer.to !== to)
      this.#answer = { from, to, key: this.#seekLast(from, to) }
    return this.#answer.key
  }

  #seekLast(from: string, to: string | undefined): string | undefined {
    if (!isBefore(from, to)) return undefined
    let known =
      this.#known.before(to) ?? this.#learn(runBefore(this.#disk, this.#store, { from, to }, SHORT_RUN))
    for (;;) {
      const key = this.#below(to)
      if (key !== undefined && key >= known.from) return key >= from ? key : undefined
      if (known.from <= from) return undefined
      known = this.#learn(runBefore(this.#disk, this.#store, { from, to: known.from }, LONG_RUN))
    }
  }

  #above(from: string, isInclusive: boolean): string | undefined {
    const seek = isInclusive ? 'getPairOrNextHigher' : 'nextHigherPair'
    const young = this.#young[seek](from, this.#pair)?.[0]
    const old = this.#old[seek](from, this.#pair)?.[0]
    return old !== undefined && isBefore(old, young) ? old : young
  }

  #below(to: string | undefined): string | undefined {
    const young = this.#young.nextLowerPair(to, this.#pair)?.[0]
    const old = this.#old.nextLowerPair(to, this.#pair)?.[0]
    return young === undefined || (old !== undefined && old > young) ? old : young
  }

  #learn(run: KeyRun): KeyRange {
    for (const key of run.keys) if (!this.#isDeleted(key) && !this.#old.has(key)) this.add(key)
    this.bytes += RANGE_BYTES + run.from.length + (run.to?.length ?? 0)
    return this.#known.add(run)
  }
}
