import type { Bucket, JoinSide } from '../../dsl/joins/stream-stream.ts'
import { afterPrefix, keyPart, readTimePart, TIME_PART_LENGTH, timePart } from '../../state/key-parts.ts'
import type { Store } from '../../state/store.ts'
import type { Context } from '../context.ts'
import { Sweep } from '../windows/sweep.ts'

const LEAST_WIDTH_MS = 1000
/** Under this key lies the width of a slice, so that a deploy may change the window. */
const WIDTH = 'width'
const MOST_IN_BUCKET = 8
const EVICTIONS_PER_UNIT = 64
const FIRST = timePart(0)
/** A power of two. */
const RECENT_SLICES = 4

/** `nth` tells apart the records of one key and time. The value is a copy. */
export type Visit = (time: number, nth: number, value: unknown) => void

/**
 * The records of one side of a stream join. Time is cut into slices, each named by its last millisecond, and a
 * key has a bucket in each. Only a key with too many records for a bucket has them in an ordered store, since
 * keeping every record in order costs far more.
 */
export class JoinBuffer {
  readonly #buckets: Store
  /** The id of each slice's newest bucket. Each bucket names the one before, so a slice is evicted with no scan. */
  readonly #slices: Store
  /** By slice, key, time and `nth`. */
  readonly #crowded: Store
  readonly #sliceExpiry: Sweep<null>
  readonly #crowdedExpiry: Sweep<null>
  readonly #firstWidthMs: number
  /** Those of the latest slices. One string for each is hashed only once. */
  readonly #names = Array.from({ length: RECENT_SLICES }, () => ({ last: Number.NaN, name: '' }))
  #widthMs: number | undefined

  constructor({ store, beforeMs, afterMs }: JoinSide, graceMs: number, context: Context) {
    this.#buckets = context.store(store)
    this.#slices = context.store(`${store}:slices`)
    this.#crowded = context.store(`${store}:crowded`)
    this.#firstWidthMs = Math.max(LEAST_WIDTH_MS, beforeMs + afterMs + 1)
    // A record is kept until the window of its latest possible partner has closed.
    const rules = { clock: 'event', afterMs: beforeMs + afterMs + graceMs + 1, fire() {} } as const
    this.#sliceExpiry = new Sweep(context, `${store}:slices`, {
      ...rules,
      take: (last, _, id) => this.#evict(last, id as string),
    })
    this.#crowdedExpiry = new Sweep(context, `${store}:crowded`, {
      ...rules,
      take: (last, rest) => this.#evictCrowded(last, rest),
    })
  }

  /** `id` is the key's text. Gives the record's `nth`. */
  add(id: string, time: number, value: unknown): number {
    const last = this.#sliceOf(time)
    const slice = this.#nameOf(last)
    const stored = this.#buckets.get(id, slice) as Bucket | null
    if (stored === null) {
      const previous = this.#slices.get(slice) as string | null
      if (previous === null) this.#open(last)
      this.#slices.put(slice, id)
      this.#buckets.put(id, [previous, [time], [value]] satisfies Bucket, undefined, slice)
      return 0
    }
    const [previous, times, values] = stored
    if (times.length === MOST_IN_BUCKET) {
      if (this.#crowded.firstKey(slice, afterPrefix(slice)) === undefined) this.#crowded.begin(slice)
      for (const [at, each] of times.entries()) this.#crowd(slice, id, each, values[at])
      this.#buckets.put(id, [previous, [], []] satisfies Bucket, undefined, slice)
    }
    if (times.length === MOST_IN_BUCKET || times.length === 0) return this.#crowd(slice, id, time, value)
    const at = times.findLastIndex((each) => each <= time) + 1
    times.splice(at, 0, time)
    values.splice(at, 0, value)
    this.#buckets.put(id, stored, undefined, slice)
    return at - times.indexOf(time)
  }

  /** Visits a key's records from one time to another, both included, in order. */
  between(id: string, from: number, to: number, visit: Visit): void {
    const first = this.#sliceOf(from)
    const last = this.#sliceOf(to)
    if (last - first > this.#widthMs!) {
      for (const slice of this.#slices.keys(timePart(first), timePart(last + 1)))
        this.#visitBucket(slice, id, from, to, visit)
      return
    }
    // Unless a deploy has widened it, a window lies in one slice or two.
    for (let each = first; each <= last; each += this.#widthMs!) {
      const slice = this.#nameOf(each)
      if (this.#slices.has(slice)) this.#visitBucket(slice, id, from, to, visit)
    }
  }

  #visitBucket(slice: string, id: string, from: number, to: number, visit: Visit): void {
    const bucket = this.#buckets.peek(id, slice) as Bucket | null
    if (bucket === null) return
    const [, times, values] = bucket
    if (times.length === 0) this.#visitCrowded(slice + keyPart(id), from, to, visit)
    for (const [at, time] of times.entries()) {
      if (time >= from && time <= to) visit(time, at - times.indexOf(time), values[at])
    }
  }

  #nameOf(last: number): string {
    const slot = this.#names[Math.floor(last / this.#widthMs!) & (RECENT_SLICES - 1)]!
    if (slot.last !== last) Object.assign(slot, { last, name: timePart(last) })
    return slot.name
  }

  #sliceOf(time: number): number {
    this.#widthMs ??= this.#buckets.has(WIDTH) ? this.#buckets.timeOf(WIDTH) : this.#firstWidthMs
    return (Math.floor(time / this.#widthMs) + 1) * this.#widthMs - 1
  }

  #open(last: number): void {
    // A stamp, since a value would be migrated.
    this.#buckets.put(WIDTH, undefined, this.#widthMs)
    this.#buckets.begin(this.#nameOf(last))
    this.#sliceExpiry.expect(last)
  }

  #crowd(slice: string, id: string, time: number, value: unknown): number {
    const start = keyPart(id) + timePart(time)
    let rest = start + FIRST
    let nth = 0
    // Most times have one record, and a lookup costs a fraction of a seek.
    if (this.#crowded.get(rest, slice) !== null) {
      const before = this.#crowded.lastKey(slice + start, afterPrefix(slice + start))!
      nth = readTimePart(before, slice.length + start.length) + 1
      rest = start + timePart(nth)
    }
    this.#crowded.put(rest, value, undefined, slice)
    this.#crowdedExpiry.expect(readTimePart(slice, 0))
    return nth
  }

  #visitCrowded(prefix: string, from: number, to: number, visit: Visit): void {
    for (const entry of this.#crowded.keys(prefix + timePart(from), prefix + timePart(to + 1))) {
      const nth = readTimePart(entry, prefix.length + TIME_PART_LENGTH)
      visit(readTimePart(entry, prefix.length), nth, this.#crowded.get(entry))
    }
  }

  /** The slice has just been removed, and is put back if it has more buckets. */
  #evict(last: number, newest: string): null {
    const slice = timePart(last)
    let id: string | null = newest
    for (let left = EVICTIONS_PER_UNIT; left > 0 && id !== null; left--) {
      const [previous] = this.#buckets.get(id, slice) as Bucket
      this.#buckets.put(id, null, undefined, slice)
      id = previous
    }
    if (id !== null) this.#slices.put(slice, id)
    return null
  }

  /** Goes on after the entry that has just been removed. */
  #evictCrowded(last: number, rest: string): null {
    let left = EVICTIONS_PER_UNIT
    for (const entry of this.#crowded.keys(timePart(last) + rest, timePart(last + 1))) {
      this.#crowded.put(entry, null)
      if (--left === 0) break
    }
    return null
  }
}
