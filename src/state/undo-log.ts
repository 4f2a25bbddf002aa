import { ByteWriter } from './byte-writer.ts'
import { copySpan, Span } from './span.ts'

const TRAILER_BYTES = 8

/** The values that a unit has replaced. Each is followed by its length and its entry's position. */
export class UndoLog {
  count = 0
  readonly #log = new ByteWriter(256)

  push(at: number, before: Span): void {
    const log = this.#log
    log.reserve(before.length + TRAILER_BYTES)
    const end = copySpan(before, log, log.length)
    log.view.setInt32(end, before.length, true)
    log.view.setInt32(end + 4, at, true)
    log.length = end + TRAILER_BYTES
    this.count++
  }

  /** The last write. Its bytes are valid until the next `push`. */
  pop(): { at: number; before: Span } {
    const log = this.#log
    const end = log.length - TRAILER_BYTES
    log.length = end - log.view.getInt32(end, true)
    this.count--
    return { at: log.view.getInt32(end + 4, true), before: new Span().within(log, log.length, end) }
  }

  clear(): void {
    this.count = this.#log.length = 0
  }
}
