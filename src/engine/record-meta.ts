import type { Meta } from '../dsl/graph.ts'
import type { Header, RecordCursor } from './ports/log.ts'

/** Decodes headers only for a callback that asks for them. */
export class RecordMeta implements Meta {
  readonly time: number
  readonly topic: string
  readonly partition: number
  readonly offset: number
  readonly #headers: () => Header[]

  constructor(topic: string, partition: number, time: number, cursor: RecordCursor) {
    this.time = time
    this.topic = topic
    this.partition = partition
    this.offset = cursor.offset
    this.#headers = cursor.keepHeaders()
  }

  get headers(): Header[] {
    return this.#headers()
  }
}
