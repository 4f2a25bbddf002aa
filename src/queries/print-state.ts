import { isDecimal } from '../formats/decimal.ts'
import { isRecord, printJson } from '../formats/print-json.ts'

/**
 * Anything that state can hold, as JSON with every digit. A `Map` is its pairs, a `Set` its items, bytes are
 * `{ "base64": … }`, and a number that JSON lacks is text.
 */
export function printState(value: unknown): string {
  return printJson(printable(value))
}

function printable(value: unknown): unknown {
  if (value === undefined) return null
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value)
  if (isDecimal(value)) return value.isFinite() ? value : String(value)
  if (value instanceof Date) return value.toJSON()
  if (value instanceof Uint8Array) return { base64: Buffer.from(value).toString('base64') }
  if (Array.isArray(value) || value instanceof Map || value instanceof Set)
    return Array.from(value, printable)
  if (!isRecord(value) || typeof value.toJSON === 'function') return value
  const fields = Object.entries(value).filter(([, field]) => field !== undefined)
  return Object.fromEntries(fields.map(([name, field]) => [name, printable(field)]))
}
