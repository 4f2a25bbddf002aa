import { ByteWriter } from '../../../state/byte-writer.ts'

const QUOTE = 0x22
const BACKSLASH = 0x5c
const OPEN_BRACE = 0x7b
const CLOSE_BRACE = 0x7d

/** Writes JSON from text that holds one byte to a character. Joining strings instead takes twice as long. */
export class JsonWriter extends ByteWriter {
  /** Makes an object of the fields from `start` on, each of which has a comma before it. */
  enclose(start: number): void {
    this.reserve(2)
    if (this.length === start) this.length++
    this.bytes[start] = OPEN_BRACE
    this.bytes[this.length++] = CLOSE_BRACE
  }

  /** Text that is JSON already. */
  verbatim(json: string): void {
    this.reserve(json.length)
    const { bytes, length } = this
    for (let i = 0; i < json.length; i++) bytes[length + i] = json.charCodeAt(i)
    this.length += json.length
  }

  string(text: string): void {
    this.reserve(text.length + 2)
    const { bytes } = this
    let at = this.length
    bytes[at++] = QUOTE
    for (let i = 0; i < text.length; i++) {
      const byte = text.charCodeAt(i)
      if (byte < 0x20 || byte === QUOTE || byte === BACKSLASH) return void this.verbatim(JSON.stringify(text))
      bytes[at++] = byte
    }
    bytes[at++] = QUOTE
    this.length = at
  }
}
