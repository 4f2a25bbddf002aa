import { isUtf8 } from 'node:buffer'
import type { Span } from '../../../state/span.ts'
import { Malformed } from '../malformed.ts'
import type { ReadOptions } from '../options.ts'
import {
  asItIs,
  bytesOf,
  type Decoder,
  type Piece,
  type Problem,
  type Row,
  type Rows,
  textOf,
} from '../row.ts'
import { Ambiguous, BadCell, type Field } from './cell.ts'
import { AS_TEXT, type Column, columnOf } from './column.ts'
import { cellsOf, type Dialect } from './dialect.ts'
import { JsonWriter } from './json-writer.ts'
import { findLayout, listed, notUtf8 } from './layout.ts'
import { RowSplitter } from './row-splitter.ts'
import { shapeOf } from './shape.ts'
import { spellingsOf } from './spelling.ts'
import { Transcriber } from './transcriber.ts'

const TEXT: Field = { kind: 'text', isRequired: true, isNullable: false }
const CELL_SHOWN = 60
/** A row's JSON repeats the header, so a batch of short rows under long names would be far larger than its chunk. */
const MAX_HEADER = 16 * 1024

/** CSV and TSV: each row below the header becomes a JSON object, with the types that the schema asks for. */
export class CsvDecoder implements Decoder {
  readonly heading: string
  readonly #headerLine: number
  readonly #dialect: Dialect
  readonly #splitter: RowSplitter
  readonly #columns: Column[]
  readonly #transcriber: Transcriber
  readonly #json = new JsonWriter(0)
  readonly #options: ReadOptions
  readonly #width: number
  /** The fewest cells that a row may have. */
  readonly #least: number

  /** `head` is the file's start, one byte to a character. */
  constructor(head: string, isWhole: boolean, options: ReadOptions) {
    const { schema, keyField } = options
    const shape = schema && shapeOf(schema)
    const wanted = [...(shape?.names ?? []), ...(keyField === undefined ? [] : [keyField])]
    const { dialect, header, names, sample } = findLayout(head, isWhole, wanted, options)
    const missing =
      shape?.names.filter((name) => !names.includes(name) && shape.field(name, []).isRequired) ?? []
    if (missing.length > 0 && names.length > 0) {
      const remedy = `If it has no header, set ${options.spell('columns', 'a,b,c')}`
      throw new Malformed(header?.line, `it has no column for ${listed(missing)}. ${remedy}`, listed(names))
    }
    if (names.join().length > MAX_HEADER)
      throw new Malformed(header?.line, 'its header is larger than 16 KiB')

    const sampled = names.map((name, at) => {
      if (!shape?.names.includes(name)) return { ...TEXT, cells: [] }
      const distinct = new Set(sample.map((row) => (row.length === names.length ? row[at]! : '')))
      const cells = [...distinct].map((cell) => textOf(cell).trim()).filter(Boolean)
      return { ...shape.field(name, cells), cells }
    })
    const spellings = spellingsOf(sampled, dialect.delimiter, options)
    this.#columns = sampled.flatMap(({ cells, ...field }, at) => {
      const name = names[at]!
      return name === '' ? [] : [columnOf(name, at, field, spellings[at]!)]
    })
    this.heading = header?.raw ?? ''
    this.#headerLine = header?.line ?? 0
    this.#dialect = dialect
    this.#splitter = new RowSplitter(dialect)
    this.#transcriber = new Transcriber(this.#columns, names.length, dialect)
    this.#options = options
    this.#width = names.length
    this.#least = names.findLastIndex(Boolean) + 1
  }

  push(chunk: Buffer): Piece[] {
    return this.#below(this.#splitter.push(chunk.toString('latin1')))
  }

  finish(): Piece[] {
    return this.#below(this.#splitter.push('', true))
  }

  /** Even a closing quote may be the first of two. */
  mayBeCut(last: Piece[]): boolean {
    return last.length > 0
  }

  convert(pieces: Piece[], source: Span): Rows {
    const json = this.#json
    json.length = 0
    const rows: Row[] = []
    let stop: Malformed | undefined
    try {
      let at = 0
      for (const piece of pieces) {
        const { line, raw } = piece
        const start = json.length
        let { problem } = piece
        if (problem === undefined && !this.#transcriber.write(raw, source, at, json))
          problem = this.#writeRow(cellsOf([piece], this.#dialect)[0]!, line, json)
        rows.push(
          problem
            ? asItIs({ line, raw, problem })
            : { line, raw, problem, bytes: json.bytes, start, end: json.length },
        )
        at += raw.length + 1
      }
    } catch (error) {
      if (!(error instanceof Malformed)) throw error
      stop = error
    }
    const isText = isUtf8(source.bytes.subarray(0, source.end))
    return { rows: isText ? rows : rows.map((row) => this.#checked(row)), stop }
  }

  /** Bytes in another encoding explain any other problem that the row has. */
  #checked(row: Row): Row {
    if (row.problem?.code === 'ROW_TOO_LARGE' || isUtf8(bytesOf(row))) return row
    return asItIs({ ...row, problem: { code: 'INVALID_UTF8', reason: notUtf8(this.#options) } })
  }

  /** Files that have been joined end to end repeat their header. */
  #below(pieces: Piece[]): Piece[] {
    const repeated = this.#width > 1 ? this.heading : undefined
    return pieces.filter((piece) => piece.line > this.#headerLine && piece.raw !== repeated)
  }

  /** Says why, if the row has no JSON. Throws if it has several. */
  #writeRow(cells: string[], line: number, json: JsonWriter): Problem | undefined {
    const count = cells.length
    if (count < this.#least || (count > this.#width && cells.slice(this.#width).some(Boolean))) {
      return {
        code: 'ROW_MALFORMED',
        reason: `the row has ${count} cell${count === 1 ? '' : 's'} for ${this.#width} columns`,
      }
    }
    const start = json.length
    for (const { name, at, label, convert } of this.#columns) {
      const cell = cells[at]!
      let value: string | undefined
      try {
        value = convert(cell)
      } catch (error) {
        return this.#problemOf(error, name, cell, line)
      }
      if (value === undefined) continue
      json.append(label)
      if (value === AS_TEXT) json.string(cell)
      else json.verbatim(value)
    }
    json.enclose(start)
    return undefined
  }

  #problemOf(error: unknown, name: string, cell: string, line: number): Problem {
    const found = JSON.stringify(textOf(cell.slice(0, CELL_SHOWN)))
    const column = `column ${listed([name])}`
    if (error instanceof BadCell)
      return { code: 'CELL_INVALID', reason: `${found} in ${column} ${error.message}` }
    if (!(error instanceof Ambiguous)) throw error
    const choices = error.choices.map((choice) => this.#options.spell(error.option, choice))
    throw new Malformed(line, `${column} has ${error.message}. Set ${choices.join(' or ')}`, found)
  }
}
