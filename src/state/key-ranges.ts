import { sortedKeys } from './sorted-keys.ts'

/** `[from, to)`. It has no end if `to` is undefined. */
export interface KeyRange {
  from: string
  to: string | undefined
}

export function isBefore(key: string, end: string | undefined): boolean {
  return end === undefined || key < end
}

/** A union of ranges, kept as ranges that do not touch. */
export class KeyRanges {
  /** By their starts. */
  readonly #ranges = sortedKeys<KeyRange>()
  readonly #pair = [] as unknown as [string, KeyRange]

  /** The range that has this key. */
  at(key: string): KeyRange | undefined {
    const range = this.#ranges.getPairOrNextLower(key, this.#pair)?.[1]
    return range !== undefined && isBefore(key, range.to) ? range : undefined
  }

  /** The range that has the keys just before `end`. */
  before(end: string | undefined): KeyRange | undefined {
    const range = this.#ranges.nextLowerPair(end, this.#pair)?.[1]
    return range !== undefined && (range.to === undefined || !isBefore(range.to, end)) ? range : undefined
  }

  /** Gives the range that this one is a part of now. */
  add({ from, to }: KeyRange): KeyRange {
    const joined = { from: this.before(from)?.from ?? from, to }
    for (;;) {
      const next = this.#ranges.getPairOrNextHigher(joined.from, this.#pair)?.[1]
      if (next === undefined || (joined.to !== undefined && next.from > joined.to)) break
      if (joined.to !== undefined && isBefore(joined.to, next.to)) joined.to = next.to
      this.#ranges.delete(next.from)
    }
    this.#ranges.set(joined.from, joined)
    return joined
  }
}
