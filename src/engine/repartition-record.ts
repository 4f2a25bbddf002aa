import { Halt } from '../error.ts'
import { ByteWriter } from '../state/byte-writer.ts'
import { Span } from '../state/span.ts'
import type { Mark } from './time/mark.ts'

// The value of a record in a repartition topic, with numbers little-endian:
//   flags (uint8) | the writer's number (uint32) | time (float64) | more, by the flags
// For a mark, more is soft and bound (float64 each). For any other it is
//   seen and reached (float64 each), if TIMED | key length (int32) and key, if OWN_KEY | value
// Keys and values are encoded as state is. Without OWN_KEY, the key is the Kafka record's, as UTF-8.
const MARK = 1
const LEVEL = 2
const TIMED = 4
const OWN_KEY = 8
const KNOWN_FLAGS = 15
const HEAD_BYTES = 13

/** Writes the records of one task. Each result is valid until the next call. */
export class RepartitionWriter {
  readonly #writer: number
  readonly #bytes = new ByteWriter(256)
  readonly #result = new Span()

  constructor(writer: number) {
    this.#writer = writer
  }

  mark({ time, soft, bound, isLevel }: Mark): Span {
    this.start(time)
    this.#addTimes(isLevel ? MARK | LEVEL : MARK, soft, bound)
    return this.finish(undefined)
  }

  start(time: number): void {
    const { view } = this.#bytes
    view.setUint8(0, 0)
    view.setUint32(1, this.#writer, true)
    view.setFloat64(5, time, true)
    this.#bytes.length = HEAD_BYTES
  }

  addTimes(seen: number, reached: number): void {
    this.#addTimes(TIMED, seen, reached)
  }

  addKey(key: Span): void {
    const bytes = this.#bytes
    bytes.bytes[0]! |= OWN_KEY
    bytes.view.setInt32(bytes.length, key.length, true)
    bytes.length += 4
    bytes.append(key)
  }

  finish(value: Span | undefined): Span {
    if (value !== undefined) this.#bytes.append(value)
    return this.#result.within(this.#bytes, 0, this.#bytes.length)
  }

  #addTimes(flags: number, first: number, second: number): void {
    const bytes = this.#bytes
    bytes.view.setUint8(0, flags)
    bytes.view.setFloat64(HEAD_BYTES, first, true)
    bytes.view.setFloat64(HEAD_BYTES + 8, second, true)
    bytes.length += 16
  }
}

/** One such record, as it was last read. */
export class RepartitionRecord {
  writer = 0
  time = 0
  seen = 0
  isMark = false
  /** Whether `mark` is filled in. Each record tells how far its writer had come before it. */
  hasMark = false
  hasOwnKey = false
  readonly mark: Mark = { time: 0, soft: 0, bound: 0, isLevel: false }
  readonly key: Span = new Span()
  readonly value: Span = new Span()

  /** Throws a `RangeError` if it is too short. */
  read(bytes: Buffer, start: number, end: number): void {
    const { view } = this.value.set(bytes, start, end)
    const flags = view.getUint8(start)
    if (flags > KNOWN_FLAGS) {
      const message =
        'a repartition topic has a record that this release did not write: upgrade Millrace, or stop the other producer'
      throw new Halt('REPARTITION_UNREADABLE', message)
    }
    this.writer = view.getUint32(start + 1, true)
    this.time = view.getFloat64(start + 5, true)
    this.isMark = (flags & MARK) !== 0
    this.hasMark = (flags & (MARK | TIMED)) !== 0
    this.hasOwnKey = (flags & OWN_KEY) !== 0
    this.seen = -Infinity
    let at = start + HEAD_BYTES
    if (this.hasMark) {
      this.#readTimes(view.getFloat64(at, true), view.getFloat64(at + 8, true), (flags & LEVEL) !== 0)
      at += 16
    }
    if (this.hasOwnKey) at = this.key.within(this.value, at + 4, at + 4 + view.getInt32(at, true)).end
    if (at > end) throw new RangeError('the record is too short')
    this.value.start = at
  }

  #readTimes(first: number, second: number, isLevel: boolean): void {
    const { mark, isMark } = this
    this.seen = first
    mark.time = isMark ? this.time : second
    mark.soft = isMark ? first : second
    mark.bound = second
    mark.isLevel = isLevel
  }
}
