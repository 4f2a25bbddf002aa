import { MillraceError } from '../../error.ts'
import { isDecimal } from '../../formats/decimal.ts'
import { isInstant } from '../../formats/instant.ts'
import { arrayType } from '../columns/array.ts'
import { BYTEA } from '../columns/bytea.ts'
import { jsonType } from '../columns/json.ts'
import { Refusal } from '../columns/refusal.ts'
import { storableText, TEXT } from '../columns/text.ts'
import type { Parameter } from '../sql.ts'

const JSON_TEXT = jsonType(false)
const ARRAY = arrayType({ ...TEXT, check: toText }, ',', false)

/** A custom sink's parameter, as text that loses nothing. The server reads it as the type that the SQL asks for. */
export function toParameter(value: unknown, index: number): Parameter {
  try {
    return value === null || value === undefined ? null : toText(value)
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
    throw new MillraceError(
      'VALUE_REFUSED',
      `Parameter $${index + 1} cannot take this value: ${error.reason}.`,
    )
  }
}

function toText(value: unknown): string {
  if (typeof value === 'string') return storableText(value)
  if (typeof value === 'number' || isDecimal(value) || isInstant(value)) return String(value)
  if (value instanceof Date) return JSON.parse(JSON_TEXT.check(value) as string)
  if (value instanceof Uint8Array) return BYTEA.literal!(BYTEA.check(value))
  if (Array.isArray(value)) return ARRAY.check(Array.from(value, (item) => item ?? null)) as string
  return JSON_TEXT.check(value) as string
}
