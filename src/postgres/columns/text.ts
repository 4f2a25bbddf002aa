import { isDecimal } from '../../formats/decimal.ts'
import type { ColumnType } from './column-type.ts'
import { Refusal, wrongKind } from './refusal.ts'
import { TEXT_WIRE } from './wire.ts'

/** Returns `text` if Postgres can store it as it is. */
export function storableText(text: string): string {
  if (text.includes('\0')) throw new Refusal('it holds a NUL character (U+0000), which Postgres cannot store')
  if (!text.isWellFormed()) throw new Refusal('it holds half of a surrogate pair, which is not Unicode text')
  return text
}

function toText(value: unknown): string {
  if (typeof value === 'string') return storableText(value)
  if (typeof value === 'bigint' || Number.isFinite(value)) return String(value)
  if (isDecimal(value) && value.isFinite()) return value.toString()
  throw wrongKind(value, 'a string or a number')
}

/** `text`, and enums, whose labels the server checks. */
export const TEXT: ColumnType = { check: toText, comparesExactly: true, wire: TEXT_WIRE }

/** A type that only the server can parse and compare. */
export const OPAQUE: ColumnType = { ...TEXT, comparesExactly: false }

/** `varchar`. Spaces past the limit are refused too, though Postgres would cut them without a word. */
export function varcharType(typmod: number): ColumnType {
  return typmod < 0 ? TEXT : { ...TEXT, check: (value) => limitLength(toText(value), typmod - 4) }
}

/** `char(n)`, in which trailing spaces are padding. With no length they are stored, yet not compared. */
export function charType(typmod: number): ColumnType {
  return typmod < 0 ? OPAQUE : { ...TEXT, check: (value) => limitLength(unpad(toText(value)), typmod - 4) }
}

/** `name` and `"char"`, which Postgres cuts to a count of bytes. */
export function byteLimitedType(limit: number): ColumnType {
  function check(value: unknown): string {
    const text = toText(value)
    if (Buffer.byteLength(text) > limit) throw new Refusal(`its size in bytes is over ${limit}`)
    return text
  }
  return { ...TEXT, check }
}

function limitLength(text: string, limit: number): string {
  if (text.length <= limit) return text
  let characters = 0
  for (const _ of text) {
    if (++characters > limit) throw new Refusal(`its length in characters is over ${limit}`)
  }
  return text
}

function unpad(text: string): string {
  let end = text.length
  while (text[end - 1] === ' ') end--
  return text.slice(0, end)
}
