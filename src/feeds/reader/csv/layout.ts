import { isUtf8 } from 'node:buffer'
import { Malformed } from '../malformed.ts'
import type { ReadOptions } from '../options.ts'
import { type Piece, textOf } from '../row.ts'
import { cellsOf, type Dialect } from './dialect.ts'
import { RowSplitter } from './row-splitter.ts'

const DELIMITERS = [',', ';', '\t', '|']
/** The header is among this many rows, and as many again show how wide the table is. */
const TOP_ROWS = 30
const NAMES_SHOWN = 20

/** Where the table is in a file. */
export interface Layout {
  dialect: Dialect
  /** Not there if the columns are given, or the file is empty. */
  header: Piece | undefined
  /** Each column's field, or `''` if it has no name. */
  names: string[]
  /** The cells of the rows at the file's start. */
  sample: string[][]
}

interface Candidate {
  dialect: Dialect
  header: Piece | undefined
  cells: string[]
  /** Compared in order. */
  merits: number[]
}

/** Finds the delimiter, and the header below any title, from the start of a file and the fields that are wanted. */
export function findLayout(head: string, isWhole: boolean, wanted: string[], options: ReadOptions): Layout {
  // Line breaks inside quotes may be of the other kind.
  const newline = /^[^\r\n]*\r+(?![\r\n])/.test(head.replace(/"[^"]*"/g, '')) ? '\r' : '\n'
  const rowsOf = (dialect: Dialect): Piece[] => new RowSplitter(dialect).push(head, isWhole).filter(isSound)
  const [best] = (options.delimiter ? [options.delimiter] : DELIMITERS)
    .map((delimiter) => {
      const dialect: Dialect = { delimiter, newline, isPadded: true }
      return assess(dialect, rowsOf(dialect).slice(0, 2 * TOP_ROWS), wanted, options.columns)
    })
    .sort((a, b) => b.merits.map((merit, i) => merit - a.merits[i]!).find((gap) => gap !== 0) ?? 0)
  const { header, cells } = best!
  if (cells.length === 0 && (!isWhole || /[^\s,;|"]/.test(head))) {
    throw new Malformed(1, 'it has no header in its first 64 KiB')
  }
  if (header && !isUtf8(Buffer.from(header.raw, 'latin1'))) throw new Malformed(header.line, notUtf8(options))

  const dialect = { ...best!.dialect, isPadded: header !== undefined && isPadded(header, best!.dialect) }
  const below = rowsOf(dialect).filter((row) => row.line > (header?.line ?? 0))
  return { dialect, header, names: fieldNames(cells, wanted, header?.line), sample: cellsOf(below, dialect) }
}

export function notUtf8({ spell }: ReadOptions): string {
  return `it has bytes that are not UTF-8. State the file's encoding, such as ${spell('encoding', 'windows-1252')}`
}

export function listed(names: string[]): string {
  return names
    .slice(0, NAMES_SHOWN)
    .map((name) => JSON.stringify(name.slice(0, 100)))
    .join(', ')
}

function assess(dialect: Dialect, rows: Piece[], wanted: string[], columns?: string[]): Candidate {
  const table = cellsOf(rows, dialect)
  const asWideAs = (width: number): number => table.filter((cells) => cells.length === width).length
  if (columns) return { dialect, header: undefined, cells: columns, merits: [asWideAs(columns.length)] }

  const top = table.slice(0, TOP_ROWS).map((cells) => cells.map((cell) => textOf(cell).trim()))
  const sought = new Set(wanted.map(loosely))
  const matches = top.map((cells) => new Set(cells.map(loosely)).intersection(sought).size)
  const most = Math.max(0, ...matches)
  const at = most > 0 ? matches.indexOf(most) : likelyHeader(top, rows)
  const cells = top[at] ?? []
  const agreeing = asWideAs(cells.length) + asWideAs(cells.length + 1)
  // Otherwise the character is more likely inside the cells of a single column.
  const isTable = at === 0 || (agreeing > 1 && agreeing >= (table.length - at) / 2)
  const fit = cells.length <= 1 ? 0 : isTable ? agreeing : -1
  return { dialect, header: rows[at], cells, merits: [most, fit, cells.length] }
}

/** With no names to go by, the header is the first row that is as wide as the table, and mostly filled. */
function likelyHeader(top: string[][], rows: Piece[]): number {
  const ofWidth = (width: number): string[][] => top.filter((cells) => cells.length === width)
  const widths = top.map((cells) => cells.length).filter((width) => width > 1)
  const width = widths.toSorted((a, b) => ofWidth(b).length - ofWidth(a).length || b - a)[0] ?? 1
  const hasLastDelimiter = ofWidth(width).every((cells) => cells.at(-1) === '')
  const isWide = (cells: string[], i: number): boolean =>
    cells.length >= width ||
    (hasLastDelimiter && cells.length === width - 1 && rows[i + 1]?.line === rows[i]!.line + 1)
  // A spreadsheet pads a title to the table's width, but with empty cells.
  const filled = top.map((cells, i) => (isWide(cells, i) ? cells.filter(Boolean).length : 0))
  const at = filled.findIndex((cells) => cells > Math.max(...filled) / 2)
  // A row with a number in it is data, and no row above it is given up for its sake.
  return top[at]?.some((cell) => /^-?[\d.,]+$/.test(cell)) ? 0 : at
}

/** A header names a field in its own way: `Unit Price` is `unitPrice` and `unit_price`. */
function loosely(name: string): string {
  return (
    name
      .normalize('NFKC')
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]/gu, '') || name
  )
}

function fieldNames(cells: string[], wanted: string[], line: number | undefined): string[] {
  const free = new Map(wanted.filter((name) => !cells.includes(name)).map((name) => [loosely(name), name]))
  const names = cells.map((cell) => (wanted.includes(cell) ? cell : (free.get(loosely(cell)) ?? cell)))
  const seen = new Set<string>()
  for (const name of names.filter(Boolean)) {
    if (seen.has(name))
      throw new Malformed(line, 'two columns have the same name. Rename one', listed([name]))
    seen.add(name)
  }
  return names
}

function isPadded(header: Piece, dialect: Dialect): boolean {
  const cells = header.raw.split(dialect.delimiter)
  const spaced = cells.slice(1).filter((cell, i) => cell.startsWith(' ') || cells[i]!.endsWith(' '))
  return dialect.delimiter !== ' ' && spaced.length > (cells.length - 1) / 2
}

function isSound(piece: Piece): boolean {
  return piece.problem === undefined
}
