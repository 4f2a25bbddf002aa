import { hash } from 'node:crypto'
import type { Callback, Meta } from '../dsl/graph.ts'
import type { Columns, CustomStep, InsertStep, Once, TableStep, UpsertStep } from '../dsl/sinks.ts'
import type { Guards } from '../engine/ports/sink.ts'
import { MillraceError } from '../error.ts'
import type { Context, Forward } from './context.ts'
import { requireKey, settled } from './result.ts'
import { withoutNul } from './strip-nul.ts'

/** A longer id is stored as this much of it and its hash, so that it fits an index. */
const MAX_ID_LENGTH = 256

type Fields = Record<string, unknown>

export function upsert(sink: UpsertStep, context: Context): Forward {
  const emit = context.sink(sink)
  const step = `upsert ${sink.table}`
  const { key: keyColumns, version, deleted, once } = sink
  const rowOf = rowsFor(sink, step)
  const fromRow = typeof keyColumns === 'object' ? keyColumns : undefined
  /** Whether a delete needs more than a tombstone has. */
  const needsRow = version !== undefined || fromRow !== undefined

  function keyOf(key: unknown, row: Fields | null): unknown {
    if (fromRow === undefined) {
      requireKey(key, step)
      return typeof keyColumns === 'function' ? columnsOf(keyColumns(key), step) : key
    }
    if (row === null) {
      const message = `a tombstone has no row, and ${step} takes its key from the row. Take it from the record's key, or say what deletes with \`deleted\``
      throw new MillraceError('KEY_MISSING', message)
    }
    const columns: Fields = {}
    for (const name of fromRow) columns[name] = row[name]
    return columns
  }

  return (value, key, meta) => {
    context.step = step
    if (value === null) {
      // A source that sends its deletes as records adds tombstones only for compaction.
      if (deleted === undefined || !needsRow) emit(keyOf(key, null), null)
      return
    }
    if (fromRow === undefined) requireKey(key, step)
    const guards = guardsOf(once, value, key, meta, step)
    if (deleted === undefined || !settled(deleted(value, key, meta), step)) {
      const row = rowOf(value, key, meta)
      emit(keyOf(key, row), row, guards, fromRow === undefined ? key : undefined)
      return
    }
    const row = needsRow ? rowOf(value, key, meta) : null
    emit(keyOf(key, row), null, { id: guards?.id, version: version && (row![version] ?? null) })
  }
}

export function insert(sink: InsertStep, context: Context): Forward {
  const emit = context.sink(sink)
  const step = `insert ${sink.table}`
  const { nullable, once } = sink
  const rowOf = rowsFor(sink, step)
  return (value, key, meta) => {
    if (value === null && !nullable) return
    context.step = step
    emit(null, rowOf(value, key, meta), guardsOf(once, value, key, meta, step))
  }
}

export function customSink(sink: CustomStep, context: Context): Forward {
  const emit = context.sink(sink)
  const step = `sink ${sink.name}`
  const { nullable, once } = sink
  return (value, key, meta) => {
    if (value === null && !nullable) return
    context.step = step
    const { time, topic, partition, offset } = meta
    const record: object = { value, key, time, topic, partition, offset }
    emit(null, record, guardsOf(once, value, key, meta, step))
  }
}

function rowsFor({ row, stripNul }: TableStep, step: string): Callback<unknown, unknown, Fields> {
  if (stripNul === undefined) return (value, key, meta) => columnsOf(row(value, key, meta), step)
  return (value, key, meta) => {
    const columns = { ...columnsOf(row(value, key, meta), step) }
    for (const name of stripNul) columns[name] = withoutNul(columns[name])
    return columns
  }
}

function columnsOf(result: unknown, step: string): Fields & Columns {
  if (typeof result !== 'object' || result === null || Symbol.iterator in result) {
    throw new MillraceError('ROW_INVALID', `${step} needs an object with a property for each column`)
  }
  return settled(result as Fields, step)
}

function guardsOf(
  once: Once | undefined,
  value: unknown,
  key: unknown,
  meta: Meta,
  step: string,
): Guards | undefined {
  return once && { id: storedId(settled(once.id(value, key, meta), step), once.name), version: undefined }
}

/** A missing id, or a rounded one, would make different records duplicates of each other. */
function storedId(id: unknown, name: string): string {
  if (typeof id === 'bigint' || Number.isSafeInteger(id)) return storedId(String(id), name)
  if (typeof id !== 'string' || id === '' || id.includes('\0') || !id.isWellFormed()) {
    const message = `the id for once "${name}" must be a safe integer, a bigint, or Unicode text that is not empty and has no NUL`
    throw new MillraceError('ONCE_ID_INVALID', message)
  }
  return id.length <= MAX_ID_LENGTH
    ? id
    : `${id.slice(0, MAX_ID_LENGTH).toWellFormed()}#${hash('sha256', id)}`
}
