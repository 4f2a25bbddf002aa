import { isDecimal } from '../formats/decimal.ts'
import { isInstant } from '../formats/instant.ts'

/** As `structuredClone`, which would turn a `Buffer` into a plain array of bytes, and spoils a `Decimal` or an `Instant`. */
export function copyOf<T>(value: T): T {
  if (typeof value !== 'object' || value === null || isDecimal(value) || isInstant(value)) return value
  if (Buffer.isBuffer(value)) return Buffer.from(value) as T
  if (Array.isArray(value)) return value.map(copyOf) as T
  if (Object.getPrototypeOf(value) !== Object.prototype) return structuredClone(value)
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, copyOf(field)])) as T
}
