import { addExtension, Packr, RESERVE_START_SPACE, RESET_BUFFER_MODE, REUSE_BUFFER_MODE } from 'msgpackr'
import { Halt } from '../error.ts'
import { Decimal, isDecimal } from '../formats/decimal.ts'
import { ByteWriter } from './byte-writer.ts'
import { NumberLayout } from './number-layout.ts'
import { Span } from './span.ts'
import { checkValue } from './value-check.ts'

// A stored value's first byte is four times its version, plus its encoding. No structure is shared between
// values, so each can be read alone.
const VERSION = 1
/** MessagePack, with objects as maps. */
const MAPS = 4 * VERSION
/** MessagePack, with objects as msgpackr's records, which sets them apart from a `Map`. */
const RECORDS = MAPS + 1
/** As a `NumberLayout` writes it. */
const NUMBERS = MAPS + 2

/** After this many values in a row that miss the layout, the next may bring another. */
const PATIENCE = 1000

addExtension({
  // A decimal may come from the user's own copy of the library.
  Class: { [Symbol.hasInstance]: isDecimal } as unknown as typeof Decimal,
  type: 1,
  write: (decimal: Decimal): string => decimal.valueOf(),
  read: (text: string): Decimal => new Decimal(text),
})

const options = { moreTypes: true, useToJSON: false, useBigIntExtension: true, copyBuffers: true }
// Maps are more than twice as fast as records that share no structure.
const asMaps = new Packr({ ...options, useRecords: false, mapsAsObjects: true })
const asRecords = new Packr(options)
const INTO_SCRATCH = REUSE_BUFFER_MODE | RESET_BUFFER_MODE | RESERVE_START_SPACE | 1

const NOTHING = new Span()
const encoded = new Span()
/** msgpackr caches property names only near the start of its input, which makes it twice as fast there. */
const input = new ByteWriter(256)

/** Turns one store's values into bytes and back. Any codec reads what any other wrote. */
export class ValueCodec {
  #layout: NumberLayout | undefined
  #misses = PATIENCE

  /** Valid until the next call. `null` has no bytes. Throws if state cannot hold the value. */
  encode(value: unknown): Span {
    const numbers = this.#layout?.encode(value)
    if (numbers === undefined) return value === null ? NOTHING : this.#encodeOther(value)
    this.#misses = 0
    return numbers
  }

  /** The result shares nothing with the bytes. */
  decode(bytes: Span): unknown {
    return this.#layout?.decode(bytes) ?? (bytes.length === 0 ? null : this.#decodeOther(bytes))
  }

  #encodeOther(value: unknown): Span {
    const isPlain = checkValue(value)
    if (this.#misses++ >= PATIENCE) {
      const names = NumberLayout.namesOf(value)
      this.#layout = names && new NumberLayout(NUMBERS, names)
      this.#misses = 0
    }
    const bytes = (isPlain ? asMaps : asRecords).pack(value, INTO_SCRATCH) as Buffer & {
      start: number
      end: number
    }
    encoded.set(bytes, bytes.start, bytes.end).view.setUint8(bytes.start, isPlain ? MAPS : RECORDS)
    return encoded
  }

  #decodeOther(bytes: Span): unknown {
    const first = bytes.view.getUint8(bytes.start)
    if (first === NUMBERS) return NumberLayout.of(bytes).decode(bytes)
    if (first !== MAPS && first !== RECORDS) {
      throw new Halt('STATE_TOO_NEW', `a stored value has version ${first >> 2}: run the code that wrote it`)
    }
    input.length = 0
    input.append(bytes)
    return (first === MAPS ? asMaps : asRecords).unpack(input.bytes, { start: 1, end: input.length })
  }
}
