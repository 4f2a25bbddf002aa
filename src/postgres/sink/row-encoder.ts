import type { Columns, SinkStep, UpsertStep } from '../../dsl/sinks.ts'
import { MillraceError } from '../../error.ts'
import type { ByteWriter } from '../../state/byte-writer.ts'
import { ENTRY_HEADER_BYTES } from '../../state/entries.ts'
import type { Cell, Column } from '../column.ts'
import { NULL, writeElement } from '../columns/wire.ts'
import { ABSENT, DELETES, WHOLE, WRITES } from './row-bytes.ts'
import type { Encoder } from './sink-buffer.ts'
import type { TableSink } from './table-sink.ts'

type Fields = Record<string, unknown>

/** Checks a topology's rows against the catalog, and writes them as entries. */
export class RowEncoder implements Encoder {
  readonly #sink: TableSink
  readonly #keyCells: NonNullable<Cell>[] = []
  /** What those were made from. */
  readonly #keyValues: unknown[] = []
  #isKeyChecked = false
  /** By place in the sink's columns. */
  readonly #cells: (Cell | undefined)[] = []
  // The last row's property names and their places. Most rows repeat them, which spares a lookup for each.
  readonly #names: string[] = []
  readonly #places: number[] = []

  constructor(sink: TableSink) {
    this.#sink = sink
  }

  encode(
    output: ByteWriter,
    step: SinkStep,
    key: unknown,
    columns: Columns | null,
    isKnown: boolean,
    version: unknown,
  ): void {
    const sink = this.#sink
    this.#isKeyChecked = false
    if (step.kind === 'upsert' && !isKnown) this.#checkKey(step, key)
    const valueBytes =
      columns === null ? this.#checkDelete(version) : this.#checkColumns(step, key, columns as Fields)
    const width = columns !== null ? sink.columns.length : version === undefined ? 0 : 1

    const start = output.length
    output.length += ENTRY_HEADER_BYTES
    if (!isKnown) this.#writeKey(output)
    output.reserve(1 + valueBytes + 4 * sink.columns.length)
    const { bytes, view, length: keyEnd } = output
    let flags = columns === null ? DELETES : WRITES | WHOLE
    let at = keyEnd + 1
    for (let i = 0; i < width; i++) {
      const column = sink.columns[i]!
      const cell = this.#cells[i]
      if (cell !== undefined) {
        at = writeElement(column.wire, cell, bytes, view, at)
        continue
      }
      // Where NULL says the same, rows with and without the column can share a statement.
      const length = step.kind === 'insert' && !column.hasDefault ? NULL : ABSENT
      view.setInt32(at, length)
      at += 4
      flags = WRITES
    }
    view.setUint8(keyEnd, flags)
    view.setInt32(start, keyEnd - start - ENTRY_HEADER_BYTES, true)
    view.setInt32(start + 4, at - keyEnd, true)
    output.length = at
  }

  #checkKey(step: UpsertStep, key: unknown): void {
    const sink = this.#sink
    const isSingle = typeof step.key === 'string'
    if (!isSingle) sink.useKey(typeof step.key === 'object' ? step.key : Object.keys(key as Fields))
    else if (sink.key.length !== 1 || sink.key[0]!.name !== step.key) sink.useKey([step.key as string])
    for (let i = 0; i < sink.key.length; i++) {
      const column = sink.key[i]!
      const value = isSingle ? key : (key as Fields)[column.name]
      if (value === null || value === undefined)
        throw this.#refused(column, 'is part of the key, and has no value')
      this.#keyCells[i] = column.check(value)!
      this.#keyValues[i] = value
    }
    this.#isKeyChecked = true
  }

  #writeKey(output: ByteWriter): void {
    const { key } = this.#sink
    for (let i = 0; i < key.length; i++) {
      const { wire } = key[i]!
      const cell = this.#keyCells[i]!
      output.reserve(4 + wire.size(cell))
      const { bytes, view, length } = output
      output.length =
        i < key.length - 1
          ? writeElement(wire, cell, bytes, view, length)
          : wire.write(cell, bytes, view, length)
    }
  }

  /** Fills the cells, and gives the most bytes that they take. */
  #checkColumns(step: SinkStep, key: unknown, fields: Fields): number {
    const sink = this.#sink
    const cells = this.#cells
    for (let i = 0; i < sink.columns.length; i++) cells[i] = undefined
    let bytes = 0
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
        this.#checkRepeat(step as UpsertStep, key, ~place, value)
        continue
      }
      const column = sink.columns[place]!
      const cell = column.check(value)
      cells[place] = cell
      if (cell !== null) bytes += column.wire.size(cell)
      if (column.required) required++
    }
    // An upsert may leave out any column of a row that exists, and only the server knows whether it does.
    if (step.kind === 'insert' && (required < sink.required.length || count === 0)) throw this.#incomplete()
    if (sink.version !== undefined) this.#requireVersion()
    return bytes
  }

  #checkDelete(version: unknown): number {
    if (version === undefined) return 0
    const column = this.#sink.version!
    this.#cells[0] = version === null ? null : column.check(version)
    return column.wire.size(this.#requireVersion())
  }

  #requireVersion(): NonNullable<Cell> {
    const cell = this.#cells[0]
    if (cell === undefined || cell === null)
      throw this.#refused(this.#sink.version!, 'is the version, and has no value')
    return cell
  }

  /** A row may name a key column too, if it agrees with the key. */
  #checkRepeat(step: UpsertStep, key: unknown, index: number, value: unknown): void {
    if (!this.#isKeyChecked) this.#checkKey(step, key)
    const column = this.#sink.key[index]!
    if (value !== this.#keyValues[index] && column.check(value) !== this.#keyCells[index])
      throw this.#refused(column, "differs from the record's key")
  }

  #incomplete(): MillraceError {
    const { table, columns, required } = this.#sink
    const absent = required.find((column) => this.#cells[columns.indexOf(column)] === undefined)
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
