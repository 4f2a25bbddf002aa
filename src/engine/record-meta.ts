import type { Trace } from '../operators/trace.ts'
import type { Header, InputRecord } from './ports/log.ts'

/** Decodes headers only for a callback that asks for them. */
export class RecordMeta implements Trace {
  // Only declared, or each would first be defined as undefined.
  declare readonly time: number
  declare readonly seen: number
  declare readonly topic: string
  declare readonly partition: number
  declare readonly offset: number
  readonly #headers: () => Header[]
  readonly #record: InputRecord

  constructor(topic: string, partition: number, time: number, seen: number, record: InputRecord) {
    this.time = time
    this.seen = seen
    this.topic = topic
    this.partition = partition
    this.offset = record.offset
    this.#headers = record.keepHeaders()
    this.#record = record
  }

  /** Only while the record's unit runs. */
  keyBytes(): Buffer {
    const { bytes, keyStart, keyEnd } = this.#record
    return bytes.subarray(keyStart, keyEnd)
  }

  get headers(): Header[] {
    return this.#headers()
  }
}
