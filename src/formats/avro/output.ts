import type { Integer } from '../exact-integer.ts'
import { MAX_DEPTH } from '../parse-json.ts'
import { Unencodable } from '../unencodable.ts'

const USUAL_SIZE = 16 * 1024
const LONGEST_VARINT = 10
/** Below this, a length takes one byte, and a loop copies ASCII faster than the runtime does. */
const SHORT_TEXT = 64

/** An Avro payload that is being written. */
export class Output {
  bytes: Buffer = Buffer.allocUnsafeSlow(USUAL_SIZE)
  at = 0
  #depth = 0

  open(header: Buffer): void {
    this.at = 0
    this.#depth = 0
    this.raw(header)
  }

  /** A copy of what was written. */
  close(): Buffer {
    const result = Buffer.allocUnsafe(this.at)
    this.bytes.copy(result, 0, 0, this.at)
    if (this.bytes.length > USUAL_SIZE) this.bytes = Buffer.allocUnsafeSlow(USUAL_SIZE)
    return result
  }

  enter(): void {
    if (++this.#depth > MAX_DEPTH)
      throw new Unencodable(`it is circular, or nests deeper than ${MAX_DEPTH} levels`)
  }

  leave(): void {
    this.#depth--
  }

  /** Makes room for `length` more bytes, and gives the buffer that has it. */
  room(length: number): Buffer {
    if (this.at + length > this.bytes.length) this.bytes = Buffer.concat([this.bytes], 2 * (this.at + length))
    return this.bytes
  }

  raw(bytes: Uint8Array): void {
    this.room(bytes.length).set(bytes, this.at)
    this.at += bytes.length
  }

  sized(bytes: Uint8Array): void {
    this.long(bytes.length)
    this.raw(bytes)
  }

  long(value: Integer): void {
    const bytes = this.room(LONGEST_VARINT)
    if (typeof value === 'bigint' || Math.abs(value) >= 2 ** 52) {
      let zigzag = (BigInt(value) << 1n) ^ (BigInt(value) >> 63n)
      for (; zigzag >= 0x80n; zigzag >>= 7n) bytes[this.at++] = Number(zigzag & 0x7fn) | 0x80
      bytes[this.at++] = Number(zigzag)
      return
    }
    let zigzag = value < 0 ? -2 * value - 1 : 2 * value
    for (; zigzag >= 0x80; zigzag = Math.floor(zigzag / 0x80)) bytes[this.at++] = zigzag | 0x80
    bytes[this.at++] = zigzag
  }

  /** `text` is well formed. */
  text(text: string): void {
    if (text.length < SHORT_TEXT && this.#ascii(text)) return
    const length = Buffer.byteLength(text)
    this.long(length)
    this.at += this.room(length).write(text, this.at)
  }

  #ascii(text: string): boolean {
    const bytes = this.room(SHORT_TEXT)
    let at = this.at
    bytes[at++] = 2 * text.length
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i)
      if (code >= 0x80) return false
      bytes[at++] = code
    }
    this.at = at
    return true
  }
}
