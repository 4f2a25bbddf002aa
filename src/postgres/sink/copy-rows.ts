import { CatalogChanged } from '../../engine/ports/ledger.ts'
import { ByteWriter } from '../../state/byte-writer.ts'
import { Span } from '../../state/span.ts'
import type { Column } from '../column.ts'
import { appendInt16 } from '../columns/copy-field.ts'
import { NULL } from '../columns/wire.ts'
import type { Pipeline } from '../pipeline.ts'
import { entryOf, type Row } from './row.ts'
import { ABSENT, elementEnd } from './row-bytes.ts'
import { columnsOf, shapeOf } from './statement-builder.ts'
import { namesOf } from './statement-text.ts'
import type { TableSink } from './table-sink.ts'

/** COPY cannot be pipelined, so it pays only for this many rows. */
const MIN_ROWS = 1000
/** Keeps one COPY well inside the statement timeout. */
export const MAX_COPY_ROWS = 50_000
const CHUNK_BYTES = 64 * 1024
const HEADER = Buffer.from('PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0', 'latin1')
const TRAILER = -1

/** Appends the rows through COPY. Does nothing and gives false where that is slower, or cannot be done. */
export async function copyRows(pipeline: Pipeline, sink: TableSink, rows: Row[]): Promise<boolean> {
  const { transaction } = pipeline
  const { name, takesCopy } = sink.table
  if (transaction.copy === undefined || !takesCopy || rows.length < MIN_ROWS) return false
  const shape = shapeOf(entryOf(rows[0]!).value)
  const columns = columnsOf(sink, shape)
  if (columns.some(({ copyField }) => copyField === undefined)) return false
  if (rows.some((row) => shapeOf(entryOf(row).value) !== shape)) return false

  // COPY would pass by a rule that has been added since the catalog was read.
  const check = ([found]: { relhasrules: boolean }[]): void => {
    if (found?.relhasrules) throw new CatalogChanged('TABLE_CHANGED', `table ${name} has a new rule`)
  }
  pipeline.send(
    { text: 'select relhasrules from pg_class where oid = to_regclass($1)', parameters: [name] },
    { check },
  )
  await pipeline.drain()
  await transaction.copy(
    `copy ${name} (${namesOf(columns)}) from stdin (format binary)`,
    chunksOf(rows, columns),
  )
  return true
}

function* chunksOf(rows: Row[], columns: Column[]): Generator<Buffer> {
  yield HEADER
  let output = new ByteWriter(2 * CHUNK_BYTES)
  for (const row of rows) {
    appendRow(entryOf(row).value, columns, output)
    if (output.length < CHUNK_BYTES) continue
    yield output.finish()
    output = new ByteWriter(2 * CHUNK_BYTES)
  }
  appendInt16(output, TRAILER)
  yield output.finish()
}

const cell = new Span()

function appendRow(value: Span, columns: Column[], output: ByteWriter): void {
  appendInt16(output, columns.length)
  for (let at = value.start + 1, column = 0; at < value.end; at = elementEnd(value, at)) {
    const length = value.view.getInt32(at)
    if (length === ABSENT) continue
    const { copyField } = columns[column++]!
    output.appendInt32(NULL)
    if (length === NULL) continue
    const start = output.length
    copyField!(cell.within(value, at + 4, at + 4 + length), output)
    output.view.setInt32(start - 4, output.length - start)
  }
}
