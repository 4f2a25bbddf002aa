import type { Columns, InsertStep, UpsertStep } from '../dsl/sinks.ts'
import { MillraceError } from '../error.ts'
import type { Context, Forward } from './context.ts'
import { requireKey, settled } from './result.ts'

export function upsert(sink: UpsertStep, context: Context): Forward {
  const emit = context.sink(sink)
  const step = `upsert ${sink.table}`
  const { key: keyColumns, row } = sink
  return (value, key, meta) => {
    context.step = step
    requireKey(key, step)
    const id = typeof keyColumns === 'function' ? columnsOf(keyColumns(key), step) : key
    emit(id, value === null ? null : columnsOf(row(value, key, meta), step))
  }
}

export function insert(sink: InsertStep, context: Context): Forward {
  const emit = context.sink(sink)
  const step = `insert ${sink.table}`
  const { row, nullable } = sink
  return (value, key, meta) => {
    if (value === null && !nullable) return
    context.step = step
    emit(null, columnsOf(row(value, key, meta), step))
  }
}

function columnsOf(result: unknown, step: string): Columns {
  if (typeof result !== 'object' || result === null || Symbol.iterator in result) {
    throw new MillraceError('ROW_INVALID', `${step} needs an object with a property for each column`)
  }
  return settled(result, step)
}
