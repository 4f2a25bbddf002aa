// Each statement is passed on as soon as it is full, so the server works while the next is built.
import type { Span } from '../../state/span.ts'
import { entryOf, keyOf, type Row } from './row.ts'
import { DELETES, flagsOf, WRITES } from './row-bytes.ts'
import {
  DELETE,
  type Send,
  type Shape,
  StatementBuilder,
  shapeOf,
  VERSIONED_DELETE,
} from './statement-builder.ts'
import type { TableSink } from './table-sink.ts'

/** Takes one row for each key, in key order. That is every worker's lock order, and an index's fastest. */
export class SortedStatements {
  /** How many rows it has taken. */
  count = 0
  readonly #sink: TableSink
  readonly #send: Send
  readonly #builders = new Map<Shape, StatementBuilder>()
  #last: StatementBuilder | undefined

  constructor(sink: TableSink, send: Send) {
    this.#sink = sink
    this.#send = send
  }

  add(key: Span, value: Span): void {
    // A row that deletes and then writes is in two statements.
    if (flagsOf(value) === (DELETES | WRITES)) this.#builder(DELETE).add(key, value)
    const builder = this.#builder(shapeOf(value))
    builder.add(key, value)
    if (builder.isFull) this.#flush(builder)
    this.count++
  }

  finish(): void {
    for (const builder of this.#builders.values()) this.#flush(builder)
  }

  #builder(shape: Shape): StatementBuilder {
    if (this.#last?.shape === shape) return this.#last
    this.#last = this.#builders.get(shape) ?? new StatementBuilder(this.#sink, shape)
    this.#builders.set(shape, this.#last)
    return this.#last
  }

  #flush(builder: StatementBuilder): void {
    for (const shape of [DELETE, VERSIONED_DELETE]) this.#builders.get(shape)?.flush(this.#send)
    builder.flush(this.#send)
  }
}

/** Writes unmerged rows in their order. A statement ends where the shape changes, or before a key that it has. */
export function sendInOrder(sink: TableSink, rows: Row[], send: Send, maxRows?: number): void {
  const keys = new Set<string>()
  let builder: StatementBuilder | undefined
  for (const row of rows) {
    const id = sink.isInsert ? undefined : keyOf(row)
    const { key, value } = entryOf(row)
    const shape = shapeOf(value)
    const mayRepeat = id !== undefined && (keys.has(id) || (!sink.isKeyExact && builder?.sql.isPatch))
    if (builder?.shape !== shape || builder.isFull || mayRepeat) {
      builder?.flush(send)
      keys.clear()
      if (builder?.shape !== shape) builder = new StatementBuilder(sink, shape, maxRows)
    }
    if (id !== undefined) keys.add(id)
    builder.add(key, value)
  }
  builder?.flush(send)
}
