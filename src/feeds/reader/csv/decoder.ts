import { isUtf8 } from 'node:buffer'
import { Malformed } from '../malformed.ts'
import type { ReadOptions } from '../options.ts'
import { asItIs, type Decoder, type Piece, type Problem, type Row, type Rows, textOf } from '../row.ts'
import { Ambiguous, BadCell, type Field } from './cell.ts'
import { type Convert, converterOf } from './column.ts'
import { cellsOf, type Dialect } from './dialect.ts'
import { findLayout, listed, notUtf8 } from './layout.ts'
import { RowSplitter } from './row-splitter.ts'
import { shapeOf } from './shape.ts'
import { spellingsOf } from './spelling.ts'

const TEXT: Field = { kind: 'text', isRequired: true, isNullable: false }
/** What JSON escapes in a string. */
const ESCAPED = /[^ !#-[\]-\xff]/
const CELL_SHOWN = 60
/** A row's JSON repeats the header, so a batch of short rows under long names would be far larger than its chunk. */
const MAX_HEADER = 16 * 1024

interface Column {
  name: string
  /** Its place in a row. */
  at: number
  /** `"name":` */
  label: string
  field: Field
  /** Not there for text. */
  convert: Convert | undefined
}

/** CSV and TSV: each row below the header becomes a JSON object, with the types that the schema asks for. */
export class CsvDecoder implements Decoder {
  readonly heading: string
  readonly #headerLine: number
  readonly #dialect: Dialect
  readonly #splitter: RowSplitter
  readonly #columns: Column[]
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
      const label = Buffer.from(`${JSON.stringify(name)}:`).toString('latin1')
      const convert = field.kind === 'text' ? undefined : converterOf(field, spellings[at]!)
      return name === '' ? [] : [{ name, at, label, field, convert }]
    })
    this.heading = header?.raw ?? ''
    this.#headerLine = header?.line ?? 0
    this.#dialect = dialect
    this.#splitter = new RowSplitter(dialect)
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

  convert(pieces: Piece[]): Rows {
    const table = cellsOf(
      pieces.filter((piece) => piece.problem === undefined),
      this.#dialect,
    )
    const lengths: number[] = []
    let all = ''
    let stop: Malformed | undefined
    let next = 0
    for (const piece of pieces) {
      let json = ''
      try {
        if (piece.problem === undefined) json = this.#jsonOf(table[next++]!, piece)
      } catch (error) {
        if (!(error instanceof Malformed)) throw error
        stop = error
        break
      }
      lengths.push(json.length)
      all += json
    }

    const bytes = Buffer.from(all, 'latin1')
    const isText = isUtf8(bytes)
    let end = 0
    const rows = lengths.map((length, i): Row => {
      const piece = pieces[i]!
      const json = bytes.subarray(end, end + length)
      end += length
      if (piece.problem === undefined && (isText || isUtf8(json))) {
        return { line: piece.line, raw: piece.raw, problem: undefined, bytes: json }
      }
      const row = asItIs(piece)
      if (row.problem?.code !== 'ROW_TOO_LARGE' && !isUtf8(row.bytes)) {
        row.problem = { code: 'INVALID_UTF8', reason: notUtf8(this.#options) }
      }
      return row
    })
    return stop ? { rows, stop } : { rows }
  }

  /** Files that have been joined end to end repeat their header. */
  #below(pieces: Piece[]): Piece[] {
    const repeated = this.#width > 1 ? this.heading : undefined
    return pieces.filter((piece) => piece.line > this.#headerLine && piece.raw !== repeated)
  }

  /** Gives the piece a problem if it has no JSON. Throws if it has several. */
  #jsonOf(cells: string[], piece: Piece): string {
    if (
      cells.length < this.#least ||
      (cells.length > this.#width && cells.slice(this.#width).some(Boolean))
    ) {
      piece.problem = {
        code: 'ROW_MALFORMED',
        reason: `the row has ${cells.length} cell${cells.length === 1 ? '' : 's'} for ${this.#width} columns`,
      }
      return ''
    }
    let json = ''
    for (const column of this.#columns) {
      const cell = cells[column.at]!
      let value: string | undefined
      try {
        value = column.convert ? column.convert(cell) : stringOf(cell, column.field)
      } catch (error) {
        piece.problem = this.#problemOf(error, column.name, cell, piece.line)
        return ''
      }
      if (value !== undefined) json += (json === '' ? '{' : ',') + column.label + value
    }
    return json === '' ? '{}' : `${json}}`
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

function stringOf(cell: string, { isNullable, isRequired }: Field): string | undefined {
  if (cell !== '') return ESCAPED.test(cell) ? JSON.stringify(cell) : `"${cell}"`
  if (isNullable) return 'null'
  return isRequired ? '""' : undefined
}
