import { addExtension, Packr, RESERVE_START_SPACE, RESET_BUFFER_MODE, REUSE_BUFFER_MODE } from 'msgpackr'
import { Halt } from '../error.ts'
import { type Decimal, decimalOf, isDecimal } from '../formats/decimal.ts'
import { Instant } from '../formats/instant.ts'
import { ByteWriter } from './byte-writer.ts'
import { NumberLayout } from './number-layout.ts'
import { Span } from './span.ts'
import { checkValue } from './value-check.ts'

// A stored value's first byte is four times its version, plus its encoding. No structure is shared between
// values, so each can be read alone.
/** MessagePack, with objects as maps. */
const MAPS = 0
/** MessagePack, with objects as msgpackr's records, which sets them apart from a `Map`. */
const RECORDS = 1
/** As a `NumberLayout` writes it. */
const NUMBERS = 2
/** A time (float64 LE), and then a value in another encoding, with its own first byte. */
const STAMPED = 3
const ENCODINGS = 4
/** Every encoding leaves this much room before its bytes, so that a time is added with no copy. */
const STAMP_BYTES = 9
/** The highest that the first byte has room for. */
export const MAX_VERSION = 63
/** The time of a value that was stored without one. */
export const NO_TIME = Number.NEGATIVE_INFINITY

// MessagePack's tags. A number or a boolean alone, such as a count or a timer, takes a tenth of the time without the library.
const FALSE = 0xc2
const TRUE = 0xc3
const INT32 = 0xd2
const FLOAT64 = 0xcb

const MAX_LAYOUTS = 4
/** Once there are so many, one value in this many that miss them all brings another. */
const PATIENCE = 1000

addExtension({
  // A decimal may come from the user's own copy of the library.
  Class: { [Symbol.hasInstance]: isDecimal } as unknown as typeof Decimal,
  type: 1,
  write: (decimal: Decimal): string => decimal.valueOf(),
  read: decimalOf,
})

addExtension({
  Class: Instant,
  type: 2,
  write: ({ epochMs, micros }: Instant): number[] => [epochMs, micros],
  read: ([epochMs, micros]: [number, number]): Instant => new Instant(epochMs, micros),
})

const options = { moreTypes: true, useToJSON: false, useBigIntExtension: true, copyBuffers: true }
// Maps are more than twice as fast as records that share no structure.
const asMaps = new Packr({ ...options, useRecords: false, mapsAsObjects: true })
const asRecords = new Packr(options)
const INTO_SCRATCH = REUSE_BUFFER_MODE | RESET_BUFFER_MODE | RESERVE_START_SPACE | (STAMP_BYTES + 1)

const NOTHING = new Span()
const encoded = new Span()
/** msgpackr caches property names only near the start of its input, which makes it twice as fast there. */
const input = new ByteWriter(256)
const scalar = new Span(Buffer.alloc(STAMP_BYTES + 10))
scalar.start = STAMP_BYTES
const stamped = new ByteWriter(256)
const unstamped = new Span()

/** The version that wrote these bytes, which are not empty. */
export function versionOf({ view, start }: Span): number {
  return view.getUint8(start) >> 2
}

/** The time that `encodeWithTime` put in these bytes, or `NO_TIME`. */
export function timeOf(bytes: Span): number {
  return isStamped(bytes) ? bytes.view.getFloat64(bytes.start + 1, true) : NO_TIME
}

/** Bytes that have a time, with this one in its place. Valid until the next call of any codec. */
export function restamped(bytes: Span, time: number): Span {
  stamped.length = 0
  stamped.append(bytes)
  stamped.view.setFloat64(1, time, true)
  return encoded.within(stamped, 0, stamped.length)
}

function isStamped({ view, start, end }: Span): boolean {
  return end > start && view.getUint8(start) % ENCODINGS === STAMPED
}

/** Turns values into bytes and back. It reads what any codec of its version or an earlier one wrote. */
export class ValueCodec {
  readonly #version: number
  /** The newest comes first. */
  readonly #layouts: NumberLayout[] = []
  #misses = 0

  constructor(version = 1) {
    this.#version = version
  }

  /** Valid until the next call of any codec. `null` has no bytes. Throws if state cannot hold the value. */
  encode(value: unknown): Span {
    if (typeof value === 'number') return this.#encodeNumber(value)
    if (value === null) return NOTHING
    if (typeof value === 'boolean') return this.#encodeBoolean(value)
    if (typeof value !== 'object') return this.#encodeOther(value)
    const layouts = this.#layouts
    for (let i = 0; i < layouts.length; i++) {
      const numbers = layouts[i]!.encode(value as Record<string, unknown>)
      if (numbers !== undefined) return numbers
    }
    return this.#encodeOther(value)
  }

  /** The same in a buffer of its own. */
  toBuffer(value: unknown): Buffer {
    return this.encode(value).copy()
  }

  fromBuffer(bytes: Buffer): unknown {
    return this.decode(new Span(bytes))
  }

  /** As `encode`, with a time, which `decode` passes over. */
  encodeWithTime(value: unknown, time: number): Span {
    if (value === null) return NOTHING
    const bytes = this.encode(value)
    const start = bytes.start - STAMP_BYTES
    bytes.view.setUint8(start, this.#firstByte(STAMPED))
    bytes.view.setFloat64(start + 1, time, true)
    return encoded.within(bytes, start, bytes.end)
  }

  /** The result shares nothing with the bytes. */
  decode(stored: Span): unknown {
    if (stored.length === 0) return null
    const version = versionOf(stored)
    if (version > this.#version || version === 0) {
      const found = `a stored value has version ${version}, and this code knows up to ${this.#version}`
      throw new Halt('STATE_TOO_NEW', `${found}: run the code that wrote it`)
    }
    const bytes = isStamped(stored)
      ? unstamped.within(stored, stored.start + STAMP_BYTES, stored.end)
      : stored
    const { view, start } = bytes
    const encoding = view.getUint8(start) % ENCODINGS
    if (encoding === NUMBERS) return this.#decodeNumbers(bytes)
    const tag = view.getUint8(start + 1)
    if (tag === INT32) return view.getInt32(start + 2)
    if (tag === FLOAT64) return view.getFloat64(start + 2)
    if (tag === TRUE || tag === FALSE) return tag === TRUE
    input.length = 0
    input.append(bytes)
    return (encoding === MAPS ? asMaps : asRecords).unpack(input.bytes, { start: 1, end: input.length })
  }

  #firstByte(encoding: number): number {
    return ENCODINGS * this.#version + encoding
  }

  #encodeNumber(value: number): Span {
    const { view } = scalar
    const start = STAMP_BYTES
    view.setUint8(start, this.#firstByte(MAPS))
    if ((value | 0) === value) {
      view.setUint8(start + 1, INT32)
      view.setInt32(start + 2, value)
      scalar.end = start + 6
    } else {
      view.setUint8(start + 1, FLOAT64)
      view.setFloat64(start + 2, value)
      scalar.end = start + 10
    }
    return scalar
  }

  #encodeBoolean(value: boolean): Span {
    const { view } = scalar
    const start = STAMP_BYTES
    view.setUint8(start, this.#firstByte(MAPS))
    view.setUint8(start + 1, value ? TRUE : FALSE)
    scalar.end = start + 2
    return scalar
  }

  #encodeOther(value: unknown): Span {
    const isPlain = checkValue(value)
    const names = this.#wantsLayout() && NumberLayout.namesOf(value)
    if (names) this.#adopt(new NumberLayout(this.#firstByte(NUMBERS), names, STAMP_BYTES))
    const firstByte = this.#firstByte(isPlain ? MAPS : RECORDS)
    const bytes = (isPlain ? asMaps : asRecords).pack(value, INTO_SCRATCH) as Buffer & {
      start: number
      end: number
    }
    encoded.set(bytes, bytes.start + STAMP_BYTES, bytes.end)
    encoded.view.setUint8(encoded.start, firstByte)
    return encoded
  }

  #decodeNumbers(bytes: Span): object {
    const layouts = this.#layouts
    for (let i = 0; i < layouts.length; i++) {
      const value = layouts[i]!.decode(bytes)
      if (value !== undefined) return value
    }
    const layout = NumberLayout.of(bytes, STAMP_BYTES)
    // The layout of an earlier version would write that version.
    if (versionOf(bytes) === this.#version && this.#wantsLayout()) this.#adopt(layout)
    return layout.decode(bytes)!
  }

  #wantsLayout(): boolean {
    return this.#layouts.length < MAX_LAYOUTS || ++this.#misses >= PATIENCE
  }

  #adopt(layout: NumberLayout): void {
    if (this.#layouts.unshift(layout) > MAX_LAYOUTS) this.#layouts.pop()
    this.#misses = 0
  }
}
