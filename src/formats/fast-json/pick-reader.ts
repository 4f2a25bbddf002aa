import { equalBytes, Span } from '../../state/span.ts'
import type { Wanted } from '../fields-read.ts'
import { parseJson } from '../parse-json.ts'
import {
  CLOSED,
  firstMember,
  isContainer,
  nextMember,
  OPEN_BRACE,
  OPEN_BRACKET,
  type Reader,
  scanner,
  valueAfterName,
} from './scanner.ts'
import { quoteName } from './shape.ts'

const { bytes, view, cursor, readArray, readScalar, skipValue } = scanner

interface Field {
  name: string
  quoted: Span
  read: Reader
}

/** A reader that picks the wanted fields out of objects of any shape, and checks the rest. */
export function pickReader(wanted: Wanted | undefined, made = new Map<Wanted, Reader>()): Reader {
  // Assigning `__proto__` would not make a property.
  if (wanted === undefined || wanted.has('__proto__')) return readWhole
  return made.get(wanted) ?? made.set(wanted, readerOf(wanted, made)).get(wanted)!
}

function readerOf(wanted: Wanted, made: Map<Wanted, Reader>): Reader {
  const byLength: Field[][] = []
  for (const [name, inner] of wanted) {
    const quoted = new Span(quoteName(name))
    byLength[quoted.length] ??= []
    byLength[quoted.length]!.push({ name, quoted, read: pickReader(inner, made) })
  }
  const readItem: Reader = (at) => (bytes[at] === OPEN_BRACE ? readObject(at, byLength) : readWhole(at))
  return (at) => (bytes[at] === OPEN_BRACKET ? readArray(at, readItem) : readItem(at))
}

function readObject(start: number, byLength: Field[][]): object | undefined {
  const object: Record<string, unknown> = {}
  let at = firstMember(start)
  while (at > 0) {
    const valueAt = valueAfterName(at)
    if (valueAt === undefined) return undefined
    const field = fieldAt(at, byLength[cursor.at - at])
    const value = field ? field.read(valueAt) : skipValue(valueAt)
    if (value === undefined) return undefined
    if (field) object[field.name] = value
    at = nextMember(start)
  }
  return at === CLOSED ? object : undefined
}

function fieldAt(at: number, candidates: Field[] | undefined): Field | undefined {
  if (candidates === undefined) return undefined
  for (const field of candidates)
    if (equalBytes(view, at, field.quoted.view, 0, field.quoted.end)) return field
  return undefined
}

function readWhole(at: number): unknown {
  if (!isContainer(at)) return readScalar(at)
  return skipValue(at) === undefined ? undefined : parseJson(bytes, at, cursor.at)
}
