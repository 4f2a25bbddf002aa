import { LRUCache } from 'lru-cache'
import { pack, unpack } from 'msgpackr'
import { objectMaker } from '../formats/object-maker.ts'
import { equalBytes, Span } from './span.ts'
import { isPlainObject } from './value-check.ts'

const MAX_FIELDS = 64
const HEADER_BYTES = 2
const MAX_READERS = 256

type Reader = (bytes: Span) => object

/** By their names in JSON. Tasks share them, so that each is compiled once and its callers meet few. */
const readers = new LRUCache<string, Reader>({
  max: MAX_READERS,
  memoMethod: (names) => compileReader(JSON.parse(names)),
})

function compileReader(names: string[]): Reader {
  const fieldAt = (at: number) => (bytes: Span) => bytes.view.getFloat64(bytes.start + at, true)
  const getters = names.map((_, i) => fieldAt(HEADER_BYTES + 8 * i))
  return objectMaker(names, getters)
}

/**
 * Encodes plain objects that have just these properties, all numbers, as most totals do. It is five times as
 * fast as MessagePack, and a value keeps its size, so it is updated in place. The bytes are
 *   the first byte | count (uint8) | the numbers (float64 LE) | the names, as a MessagePack array
 */
export class NumberLayout {
  readonly #names: string[]
  #read: Reader | undefined
  readonly #encoded: Span
  readonly #namesAt: number

  /** What it encodes has `room` bytes before it, which the caller may write. */
  constructor(firstByte: number, names: string[], room: number) {
    const packed = pack(names)
    this.#names = names
    this.#namesAt = HEADER_BYTES + 8 * names.length
    this.#encoded = new Span(Buffer.alloc(room + this.#namesAt + packed.length))
    this.#encoded.start = room
    this.#encoded.bytes.set([firstByte, names.length], room)
    this.#encoded.bytes.set(packed, room + this.#namesAt)
  }

  /** The names of a storable value that has such a layout. */
  static namesOf(value: unknown): string[] | undefined {
    if (!isPlainObject(value)) return undefined
    let count = 0
    for (const name in value) if (typeof value[name] !== 'number' || ++count > MAX_FIELDS) return undefined
    return Object.keys(value)
  }

  /** The layout that wrote these bytes. */
  static of({ bytes, view, start, end }: Span, room: number): NumberLayout {
    const names = unpack(bytes.subarray(start + HEADER_BYTES + 8 * view.getUint8(start + 1), end))
    return new NumberLayout(view.getUint8(start), names, room)
  }

  /** Gives nothing for a value of another layout. The result is valid until the next call. */
  encode(value: Record<string, unknown>): Span | undefined {
    // Reading a property tells the compiler the object's shape, and so spares the second test a call.
    if (value.constructor !== Object || Object.getPrototypeOf(value) !== Object.prototype) return undefined
    const names = this.#names
    const { view, start } = this.#encoded
    let count = 0
    for (const name in value) {
      const field = value[name]
      if (name !== names[count] || typeof field !== 'number') return undefined
      // Adding zero turns -0 into 0, as MessagePack does.
      const number = field + 0
      const at = start + HEADER_BYTES + 8 * count++
      view.setFloat64(at, number, true)
    }
    return count === names.length ? this.#encoded : undefined
  }

  /** Gives nothing for the bytes of another layout. */
  decode(bytes: Span): object | undefined {
    const { view, start, end } = bytes
    const own = this.#encoded
    const namesAt = this.#namesAt
    if (end - start !== own.length || view.getUint16(start) !== own.view.getUint16(own.start))
      return undefined
    if (!equalBytes(view, start + namesAt, own.view, own.start + namesAt, own.length - namesAt))
      return undefined
    this.#read ??= readers.memo(JSON.stringify(this.#names))
    return this.#read(bytes)
  }
}
