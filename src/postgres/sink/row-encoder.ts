import type { Columns, SinkStep, UpsertStep } from '../../dsl/graph.ts'
import { MillraceError } from '../../error.ts'
import type { ByteWriter } from '../../state/byte-writer.ts'
import { ENTRY_HEADER_BYTES } from '../../state/entries.ts'
import type { Cell, Column } from '../column.ts'
import { ABSENT, DELETES, NULL, WHOLE, WRITES } from './row-bytes.ts'
import type { TableSink } from './table-sink.ts'

type Fields = Record<string, unknown>

/** Checks a topology's rows against the catalog, and writes them as entries. */
export class RowEncoder {
  readonly #sink: TableSink
  readonly #keyCells: Cell[] = []
  /** By place in the sink's columns. */
  readonly #cells: (Cell | undefined)[] = []
  // The last row's property names and their places. Most rows repeat them, which spares a lookup for each.
  readonly #names: string[] = []
  readonly #places: number[] = []

  constructor(sink: TableSink) {
    this.#sink = sink
  }

  /** `null` columns delete. If it throws, it has written nothing. */
  encode(output: ByteWriter, step: SinkStep, key: unknown, columns: Columns | null): void {
    const sink = this.#sink
    let required = step.kind === 'upsert' ? this.#checkKey(step, key) : 0
    if (columns !== null) {
      required += this.#checkColumns(columns as Fields)
      if (required < sink.required.length || sink.key.length + sink.columns.length === 0)
        throw this.#incomplete()
    }

    const start = output.length
    output.reserve(ENTRY_HEADER_BYTES)
    output.length += ENTRY_HEADER_BYTES
    for (let i = 0; i < sink.key.length; i++) {
      if (i < sink.key.length - 1) writeElement(output, sink.key[i]!, this.#keyCells[i]!)
      else writeCell(output, sink.key[i]!, this.#keyCells[i]!)
    }
    const keyEnd = output.length
    output.reserve(1)
    output.length++
    let flags = columns === null ? DELETES : WRITES | WHOLE
    for (let i = 0; columns !== null && i < sink.columns.length; i++) {
      const column = sink.columns[i]!
      const cell = this.#cells[i]
      if (cell !== undefined) writeElement(output, column, cell)
      // Where NULL says the same, rows with and without the column can share a statement.
      else output.appendInt32(step.kind === 'insert' && !column.hasDefault ? NULL : ABSENT)
      if (cell === undefined) flags = WRITES
    }
    output.view.setUint8(keyEnd, flags)
    output.view.setUint32(start, keyEnd - start - ENTRY_HEADER_BYTES, true)
    output.view.setUint32(start + 4, output.length - keyEnd, true)
  }

  /** Like `#checkColumns`, it returns how many required columns it has filled. */
  #checkKey(step: UpsertStep, key: unknown): number {
    const sink = this.#sink
    const isSingle = typeof step.key === 'string'
    if (!isSingle) sink.useKey(Object.keys(key as Fields))
    else if (sink.key.length !== 1 || sink.key[0]!.name !== step.key) sink.useKey([step.key as string])
    let required = 0
    for (let i = 0; i < sink.key.length; i++) {
      const column = sink.key[i]!
      const value = isSingle ? key : (key as Fields)[column.name]
      if (value === null || value === undefined)
        throw this.#refused(column, 'is part of the key, and has no value')
      this.#keyCells[i] = column.check(value)
      if (column.required) required++
    }
    return required
  }

  #checkColumns(fields: Fields): number {
    const sink = this.#sink
    const cells = this.#cells
    for (let i = 0; i < sink.columns.length; i++) cells[i] = undefined
    let required = 0
    let count = 0
    for (const name in fields) {
      const value = fields[name]
      if (value === undefined) continue
      if (this.#names[count] !== name) {
        this.#places[count] = sink.placeOf(name)
        this.#names[count] = name
      }
      const place = this.#places[count++]!
      if (place < 0) {
        const column = sink.key[~place]!
        if (column.check(value) !== this.#keyCells[~place])
          throw this.#refused(column, "differs from the record's key")
        continue
      }
      const column = sink.columns[place]!
      cells[place] = column.check(value)
      if (column.required) required++
    }
    return required
  }

  #incomplete(): MillraceError {
    const { table, key, columns, required } = this.#sink
    const absent = required.find(
      (column) => !key.includes(column) && this.#cells[columns.indexOf(column)] === undefined,
    )
    if (absent === undefined) return new MillraceError('ROW_INVALID', `the row for ${table.name} is empty`)
    return this.#refused(absent, 'is NOT NULL, and the row has no value for it')
  }

  #refused({ name }: Column, fault: string): MillraceError {
    return new MillraceError(
      'VALUE_REFUSED',
      `column ${JSON.stringify(name)} of ${this.#sink.table.name} ${fault}`,
    )
  }
}

function writeElement(output: ByteWriter, { wire }: Column, cell: Cell): void {
  if (cell === null) {
    output.appendInt32(NULL)
    return
  }
  const start = output.length + 4
  output.reserve(4 + wire.size(cell))
  output.length = wire.write(cell, output.bytes, output.view, start)
  output.view.setInt32(start - 4, output.length - start)
}

function writeCell(output: ByteWriter, { wire }: Column, cell: NonNullable<Cell>): void {
  output.reserve(wire.size(cell))
  output.length = wire.write(cell, output.bytes, output.view, output.length)
}
