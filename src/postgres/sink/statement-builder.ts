import { ByteWriter } from '../../state/byte-writer.ts'
import { Span } from '../../state/span.ts'
import type { Column } from '../column.ts'
import { ARRAY_HEADER_BYTES, writeArrayHeader } from '../columns/wire.ts'
import { ABSENT, elementEnd, flagsOf, WRITES } from './row-bytes.ts'
import { deleteSql, type RowsSql, writeSql } from './statement-text.ts'
import type { TableSink } from './table-sink.ts'

const MAX_ROWS = 5000
const MAX_BYTES = 4 * 1024 * 1024

/**
 * What rows must have in common to share a statement. It is a kind of delete; or a count, for rows that have
 * that many of the sink's columns; or, for rows with gaps, a 1 or a 0 for each column.
 */
export type Shape = number | string

export const DELETE: Shape = -1
export const VERSIONED_DELETE: Shape = -2

/** Some rows, as one array for each column of their SQL. */
export interface RowsStatement {
  sql: RowsSql
  arrays: Buffer[]
  rows: number
}

export type Send = (statement: RowsStatement) => void

export function shapeOf(value: Span): Shape {
  if (!(flagsOf(value) & WRITES)) return value.length > 1 ? VERSIONED_DELETE : DELETE
  let count = 0
  let marks: string | undefined
  for (let at = value.start + 1; at < value.end; at = elementEnd(value, at), count++) {
    if (value.view.getInt32(at) === ABSENT) marks = `${marks ?? '1'.repeat(count)}0`
    else if (marks !== undefined) marks += '1'
  }
  return marks ?? count
}

/** The columns beside the key that rows of this shape write. */
export function columnsOf({ columns }: TableSink, shape: Shape): Column[] {
  return columns.filter((_, place) => (typeof shape === 'string' ? shape[place] === '1' : place < shape))
}

const element = new Span()

/** Gathers rows of one shape into the arrays of one statement at a time. */
export class StatementBuilder {
  readonly shape: Shape
  readonly sql: RowsSql
  readonly #maxRows: number
  readonly #keyCount: number
  #arrays: ByteWriter[] = []
  #rows = 0
  #bytes = 0

  constructor(sink: TableSink, shape: Shape, maxRows: number = MAX_ROWS) {
    const deletes = shape === DELETE || shape === VERSIONED_DELETE
    this.shape = shape
    this.sql = deletes ? deleteSql(sink, shape === VERSIONED_DELETE) : writeSql(sink, columnsOf(sink, shape))
    if (!deletes) sink.omitted?.note(this.sql.columns)
    this.#maxRows = maxRows
    this.#keyCount = sink.key.length
    this.#begin()
  }

  get isFull(): boolean {
    return this.#rows >= this.#maxRows || this.#bytes >= MAX_BYTES
  }

  add(key: Span, value: Span): void {
    const arrays = this.#arrays
    let column = 0
    for (let at = key.start; column < this.#keyCount; at = element.end) {
      const isLast = column === this.#keyCount - 1
      if (isLast) arrays[column]!.appendInt32(key.end - at)
      arrays[column++]!.append(element.within(key, at, isLast ? key.end : elementEnd(key, at)))
    }
    for (let at = value.start + 1; column < arrays.length; at = element.end) {
      element.within(value, at, elementEnd(value, at))
      if (value.view.getInt32(at) !== ABSENT) arrays[column++]!.append(element)
    }
    this.#rows++
    this.#bytes += key.length + value.length
  }

  /** Passes on the statement for the rows that were added since the last call, if there are any. */
  flush(send: Send): void {
    if (this.#rows === 0) return
    const arrays = this.#arrays.map((array, index) => {
      writeArrayHeader(array.bytes, this.sql.columns[index]!.wire, this.#rows)
      return array.finish()
    })
    send({ sql: this.sql, arrays, rows: this.#rows })
    this.#begin()
  }

  #begin(): void {
    this.#arrays = this.sql.columns.map((_, index) => {
      const array = new ByteWriter((this.#arrays[index]?.length ?? 0) + 1024)
      array.length = ARRAY_HEADER_BYTES
      return array
    })
    this.#rows = this.#bytes = 0
  }
}
