import { isDecimal } from './decimal.ts'
import { MAX_DEPTH } from './parse-json.ts'
import { expected, Unencodable } from './unencodable.ts'

/** JSON text that loses nothing of `value`. A property that is `undefined` is absent. */
export function printJson(value: unknown): string {
  return isOrdinary(value, 0) ? JSON.stringify(value) : print(value, 0)
}

/** Whether `JSON.stringify`, which is several times as fast, gives the same text as `print`. */
function isOrdinary(value: unknown, depth: number): boolean {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return true
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0)
  if (typeof value !== 'object' || depth === MAX_DEPTH) return false
  if (Array.isArray(value)) {
    for (const item of value) if (!isOrdinary(item, depth + 1)) return false
    return true
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) return false
  for (const name in value) {
    const member = (value as Record<string, unknown>)[name]
    if (typeof member !== 'string' && member !== undefined && !isOrdinary(member, depth + 1)) return false
  }
  return true
}

function print(value: unknown, depth: number): string {
  if (typeof value === 'string') return quote(value)
  if (Object.is(value, -0)) return '-0'
  if (value === null || typeof value === 'boolean' || typeof value === 'bigint' || Number.isFinite(value)) {
    return String(value)
  }
  if (typeof value !== 'object' || ArrayBuffer.isView(value)) throw expected('a JSON value', value)
  if (isDecimal(value)) {
    if (!value.isFinite()) throw expected('a JSON value', value.toNumber())
    return value.toString()
  }
  if (depth === MAX_DEPTH) throw new Unencodable(`it is circular, or nests deeper than ${MAX_DEPTH} levels`)
  if (Array.isArray(value)) return printArray(value, depth + 1)
  if (value instanceof Date && Number.isNaN(value.getTime())) throw new Unencodable('it is an invalid Date')
  if ('toJSON' in value && typeof value.toJSON === 'function') return print(value.toJSON(), depth + 1)
  if (!isRecord(value)) throw expected('a JSON value', value)
  return printObject(value, depth + 1)
}

/** Whether `value` is all in its properties. A Map, a Set or an Error keeps its contents elsewhere. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false
  return value.constructor === Object || Object.prototype.toString.call(value) === '[object Object]'
}

function printArray(array: unknown[], depth: number): string {
  let text = ''
  for (let i = 0; i < array.length; i++) text += `${text && ','}${printMember(i, array[i], depth)}`
  return `[${text}]`
}

function printObject(object: Record<string, unknown>, depth: number): string {
  let text = ''
  for (const name of Object.keys(object)) {
    const member = object[name]
    if (member !== undefined) text += `${text && ','}${quote(name)}:${printMember(name, member, depth)}`
  }
  return `{${text}}`
}

function printMember(name: string | number, member: unknown, depth: number): string {
  try {
    return print(member, depth)
  } catch (error) {
    throw Unencodable.inside(name, error)
  }
}

const NEEDS_ESCAPE = /[^ !#-[\]-\ud7ff\ue000-\uffff]/

function quote(text: string): string {
  return NEEDS_ESCAPE.test(text) ? JSON.stringify(text) : `"${text}"`
}
