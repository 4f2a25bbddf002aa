import { isDecimal } from '../../formats/decimal.ts'
import { MAX_DEPTH } from '../../formats/parse-json.ts'
import type { ColumnType } from './column-type.ts'
import { fitNumeric } from './numeric.ts'
import { kindOf, Refusal } from './refusal.ts'
import { storableText } from './text.ts'
import { TEXT_WIRE } from './wire.ts'

/** Text with none of these needs no escape and no check. */
const SPECIAL = /[^ !#-[\]-\ud7ff\ue000-\uffff]/

/**
 * `json` and, if `binary`, `jsonb`. The cell is JSON text. A string is stored as a JSON string and is
 * never parsed. `json` keeps the escapes for NUL and half a surrogate pair, which `jsonb` cannot.
 */
export function jsonType(binary: boolean): ColumnType {
  function quote(text: string): string {
    return SPECIAL.test(text) ? JSON.stringify(binary ? storableText(text) : text) : `"${text}"`
  }

  function print(value: unknown, depth: number): string {
    if (typeof value === 'string') return quote(value)
    if (value === null || typeof value === 'boolean' || typeof value === 'bigint' || Number.isFinite(value)) {
      return String(value)
    }
    if (typeof value !== 'object') throw noJsonForm(value)
    if (isDecimal(value)) {
      if (!value.isFinite()) throw noJsonForm(value)
      return fitNumeric(value).toString()
    }
    if (depth === MAX_DEPTH) throw new Refusal(`it is circular, or nests deeper than ${MAX_DEPTH} levels`)
    if (Array.isArray(value)) return printArray(value, depth + 1)
    if (value instanceof Date && Number.isNaN(value.getTime())) throw new Refusal('it holds an invalid Date')
    if (ArrayBuffer.isView(value)) throw noJsonForm(value)
    if ('toJSON' in value && typeof value.toJSON === 'function') return print(value.toJSON(), depth + 1)
    // A Map, a Set or an Error keeps its contents outside its properties.
    if (Object.prototype.toString.call(value) !== '[object Object]') throw noJsonForm(value)
    return printObject(value as Record<string, unknown>, depth + 1)
  }

  function printArray(array: unknown[], depth: number): string {
    let text = ''
    for (const item of array) text += `${text && ','}${print(item, depth)}`
    return `[${text}]`
  }

  function printObject(object: Record<string, unknown>, depth: number): string {
    let text = ''
    for (const key of Object.keys(object)) {
      const member = object[key]
      if (member !== undefined) text += `${text && ','}${quote(key)}:${print(member, depth)}`
    }
    return `{${text}}`
  }

  return { check: (value) => print(value, 0), comparesExactly: false, wire: TEXT_WIRE }
}

function noJsonForm(value: unknown): Refusal {
  return new Refusal(`it holds ${kindOf(value)}, which JSON has no form for`)
}
