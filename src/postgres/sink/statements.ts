import { EntryReader } from '../../state/entries.ts'
import { mergeRuns } from '../../state/merge-entries.ts'
import type { Statement } from '../pipeline.ts'
import { DELETES, flagsOf, mergeRows } from './row-bytes.ts'
import { DELETE, type Shape, StatementBuilder, shapeOf } from './statement-builder.ts'
import type { TableSink } from './table-sink.ts'

// Each statement is passed on as soon as it is full, so the server works while the next is built.
type Send = (statement: Statement) => void

/** Writes several tasks' merged rows in key order. That is every worker's lock order, and an index's fastest. */
export function sendMerged(sink: TableSink, runs: Buffer[], send: Send): void {
  const deletes = new StatementBuilder(sink, DELETE)
  const builders = new Map<Shape, StatementBuilder>([[DELETE, deletes]])
  const flush = (builder: StatementBuilder): void => {
    // A row that deletes and then writes is in two statements.
    deletes.flush(send)
    builder.flush(send)
  }
  let builder = deletes
  mergeRuns(runs, mergeRows, (key, value) => {
    const shape = shapeOf(value)
    if (shape !== DELETE && flagsOf(value) & DELETES) deletes.add(key, value)
    if (shape !== builder.shape) {
      builder = builders.get(shape) ?? new StatementBuilder(sink, shape)
      builders.set(shape, builder)
    }
    builder.add(key, value)
    if (builder.isFull) flush(builder)
  })
  for (const each of builders.values()) flush(each)
}

/** Writes unmerged rows in their order. A statement ends where the shape changes, or before a key that it has. */
export function sendInOrder(sink: TableSink, entries: Buffer, send: Send): void {
  const reader = new EntryReader(entries)
  const { key, value } = reader
  const keys = new Set<string>()
  let builder: StatementBuilder | undefined
  while (reader.next()) {
    const shape = shapeOf(value)
    const id = sink.key.length === 0 ? undefined : entries.toString('latin1', key.start, key.end)
    if (builder?.shape !== shape || builder.isFull || (id !== undefined && keys.has(id))) {
      builder?.flush(send)
      keys.clear()
      if (builder?.shape !== shape) builder = new StatementBuilder(sink, shape)
    }
    if (id !== undefined) keys.add(id)
    builder.add(key, value)
  }
  builder?.flush(send)
}
