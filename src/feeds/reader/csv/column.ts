import type { FileOptions } from '../../../dsl/feeds/file-options.ts'
import { Span } from '../../../state/span.ts'
import { textOf } from '../row.ts'
import { BadCell, type Field } from './cell.ts'
import { dateReader } from './date-cell.ts'
import { instantOf } from './instant.ts'
import { numberOf } from './number-cell.ts'
import { remembering } from './remembering.ts'

export type Spelling = { [Option in 'decimal' | 'dateOrder' | 'timeZone']?: FileOptions[Option] | undefined }

/** A cell's JSON, or nothing if its field is left out. Both hold one byte to a character. */
export type Convert = (cell: string) => string | undefined

/** In place of JSON, this says that the cell is a string as it stands. */
export const AS_TEXT = ''

const NO_VALUE = /^(?:|null|n\/?a|\\n)$/i
const TRUE = /^(?:true|t|yes|y|1)$/i
const FALSE = /^(?:false|f|no|n|0)$/i

export interface Column {
  name: string
  /** Its place in a row. */
  at: number
  /** `,"name":` */
  label: Span
  /** Throws `BadCell` or `Ambiguous`. */
  convert: Convert
  holds: 'text' | 'number' | 'other'
  /** The byte of the decimal mark, or -1 if that is not known. */
  mark: number
}

export function columnOf(name: string, at: number, field: Field, spelling: Spelling): Column {
  const { kind } = field
  return {
    name,
    at,
    label: new Span(Buffer.from(`,${JSON.stringify(name)}:`)),
    convert: converterOf(field, spelling),
    holds: kind === 'text' ? 'text' : kind === 'number' || kind === 'integer' ? 'number' : 'other',
    mark: spelling.decimal?.charCodeAt(0) ?? -1,
  }
}

/** How the cells of a column become JSON. */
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
  if (field.kind === 'boolean') return (cell) => (cell === 'true' || cell === 'false' ? cell : rest(cell))
  return field.kind === 'json' ? convert : rest
}

function readerOf({ kind, takes }: Field, spelling: Spelling): (text: string, cell: string) => string {
  if (kind === 'number' || kind === 'integer')
    return (text) => numberOf(text, spelling.decimal, kind === 'integer')
  if (kind === 'boolean') return booleanOf
  if (kind === 'json') return (_, cell) => jsonOf(cell)
  const zone = spelling.timeZone
  const writtenOf = dateReader(spelling.dateOrder)
  return (text) => {
    const written = writtenOf(text)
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
