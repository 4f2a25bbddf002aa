import Papa from 'papaparse'
import type { Piece } from '../row.ts'

export interface Dialect {
  delimiter: string
  newline: '\n' | '\r'
  /** Whether spaces around cells are only layout, as the header's show. */
  isPadded: boolean
}

/** The delimiter, for a regular expression. */
export function patternOf({ delimiter }: Dialect): string {
  return `\\x${delimiter.charCodeAt(0).toString(16).padStart(2, '0')}`
}

/** The cells of each of these rows, whose quotes are known to be sound. */
export function cellsOf(pieces: Piece[], dialect: Dialect): string[][] {
  const { delimiter, newline, isPadded } = dialect
  let raws = pieces.map((piece) => piece.raw)
  if (isPadded) {
    // The parser knows a quote only at the very start of a cell.
    const quoted = new RegExp(`(?<=^|${patternOf(dialect)}) *((?:"[^"]*")+)`, 'g')
    raws = raws.map((raw) => raw.replace(quoted, '$1'))
  }
  // The last line break lets spaces follow a closing quote there too, and gives a row that is not the file's.
  const text = [...raws, ''].join(newline)
  // The cells from `Papa.parse` live until a full collection, which doubles the time of a load.
  const { data }: Papa.ParseResult<string[]> = new Papa.Parser({ delimiter, newline }).parse(text, 0, false)
  data.length = pieces.length
  return isPadded ? data.map((cells) => cells.map(unpadded)) : data
}

/** `trim` would also take a byte 0xA0 that is part of a character. */
function unpadded(cell: string): string {
  let end = cell.length
  while (cell[end - 1] === ' ') end--
  return cell.slice(0, end).replace(/^ +/, '')
}
