import type { Trace } from '../operators/trace.ts'
import type { Header, RecordCursor } from './ports/log.ts'

/** Decodes headers only for a callback that asks for them. */
export class RecordMeta implements Trace {
  readonly time: number
  readonly seen: number
  readonly topic: string
  readonly partition: number
  readonly offset: number
  readonly #headers: () => Header[]
  readonly #cursor: RecordCursor

  constructor(topic: string, partition: number, time: number, seen: number, cursor: RecordCursor) {
    this.time = time
    this.seen = seen
    this.topic = topic
    this.partition = partition
    this.offset = cursor.offset
    this.#headers = cursor.keepHeaders()
    this.#cursor = cursor
  }

  /** Only while the record's unit runs. */
  keyBytes(): Buffer {
    const { bytes, keyStart, keyEnd } = this.#cursor
    return bytes.subarray(keyStart, keyEnd)
  }

  get headers(): Header[] {
    return this.#headers()
  }
}
