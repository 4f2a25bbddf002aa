import type { FileOptions } from '../../../dsl/feeds/file-options.ts'
import { textOf } from '../row.ts'
import { BadCell, type Field } from './cell.ts'
import { writtenOf } from './date-cell.ts'
import { instantOf } from './instant.ts'
import { numberOf } from './number-cell.ts'

export type Spelling = { [Option in 'decimal' | 'dateOrder' | 'timeZone']?: FileOptions[Option] | undefined }

/** A cell's JSON, or nothing if its field is left out. Both hold one byte to a character. */
export type Convert = (cell: string) => string | undefined

/** In place of JSON, this says that the cell is a string as it stands. */
export const AS_TEXT = ''

const JSON_INTEGER = /^-?(?:0|[1-9]\d{0,14})$/
const JSON_NUMBER = /^-?(?:0|[1-9]\d{0,14})(?:\.\d{1,20})?$/
const NO_VALUE = /^(?:|null|n\/?a|\\n)$/i
const TRUE = /^(?:true|t|yes|y|1)$/i
const FALSE = /^(?:false|f|no|n|0)$/i
const CELLS_KEPT = 1000

/** How the cells of a column become JSON. Throws `BadCell` or `Ambiguous`. */
export function converterOf(field: Field, spelling: Spelling): Convert {
  if (field.kind === 'text') {
    const empty = field.isNullable ? 'null' : field.isRequired ? AS_TEXT : undefined
    return (cell) => (cell === '' ? empty : AS_TEXT)
  }
  const read = readerOf(field, spelling)
  const convert: Convert = (cell) => {
    const text = textOf(cell).trim()
    if (!NO_VALUE.test(text)) return read(text, cell)
    if (field.isNullable) return 'null'
    if (field.isRequired) throw new BadCell('has no value')
    return undefined
  }
  const rest = remembering(convert)
  // Most numbers and flags are JSON as they stand, and the general way takes ten times as long.
  if (field.kind === 'integer' || field.kind === 'number') {
    const plain = spelling.decimal === '.' ? JSON_NUMBER : JSON_INTEGER
    return (cell) => (plain.test(cell) ? cell : rest(cell))
  }
  if (field.kind === 'boolean') return (cell) => (cell === 'true' || cell === 'false' ? cell : rest(cell))
  return field.kind === 'json' ? convert : rest
}

/** Dates and flags repeat down a column. */
function remembering(convert: Convert): Convert {
  const known = new Map<string, string | undefined>()
  return (cell) => {
    let json = known.get(cell)
    if (json !== undefined) return json
    json = convert(cell)
    if (known.size === CELLS_KEPT) known.clear()
    // A copy, since a cell is a view of its whole chunk.
    if (cell.length < 100) known.set(Buffer.from(cell, 'latin1').toString('latin1'), json)
    return json
  }
}

function readerOf({ kind, takes }: Field, spelling: Spelling): (text: string, cell: string) => string {
  if (kind === 'number' || kind === 'integer')
    return (text) => numberOf(text, spelling.decimal, kind === 'integer')
  if (kind === 'boolean') return booleanOf
  if (kind === 'json') return (_, cell) => jsonOf(cell)
  const zone = spelling.timeZone
  return (text) => {
    const written = writtenOf(text, spelling.dateOrder)
    const isDate = kind === 'date' || (kind === 'moment' && written.time === undefined && zone === undefined)
    if (!isDate) return `"${instantOf(written, zone, takes)}"`
    if (/[1-9]/.test(`${written.time}${written.fraction}`))
      throw new BadCell('has a time, which a date cannot keep')
    return `"${written.date}"`
  }
}

function booleanOf(text: string): string {
  if (TRUE.test(text)) return 'true'
  if (FALSE.test(text)) return 'false'
  throw new BadCell('is not true or false')
}

function jsonOf(cell: string): string {
  try {
    JSON.parse(cell)
    return cell
  } catch {
    throw new BadCell('is not JSON')
  }
}
