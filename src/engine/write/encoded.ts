import { ByteWriter } from '../../state/byte-writer.ts'
import { Span } from '../../state/span.ts'
import { writeUtf8 } from '../../state/write-utf8.ts'

/** Holds what an encoder gave, as bytes. */
export class Encoded {
  readonly #writer = new ByteWriter(256)
  readonly #span = new Span()

  /** Valid until the next call. */
  of(encoded: Uint8Array | string): Span {
    const writer = this.#writer
    if (typeof encoded !== 'string') {
      writer.reserve(encoded.length)
      writer.bytes.set(encoded)
      return this.#span.within(writer, 0, encoded.length)
    }
    writer.reserve(3 * encoded.length)
    return this.#span.within(writer, 0, writeUtf8(writer.bytes, 0, encoded))
  }
}
