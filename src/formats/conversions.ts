import { MillraceError } from '../error.ts'
import { base64Bytes } from './base64.ts'
import { Decimal, decimalOf, isDecimal } from './decimal.ts'
import { type EpochUnit, fromEpoch, isCount, UNIT_DIGITS } from './epoch.ts'
import { invalidFormat } from './format-options.ts'
import { Instant, invalidTime, isInstant } from './instant.ts'
import { parseJson } from './parse-json.ts'
import { isRecord } from './print-json.ts'
import { invalidDecimal, readUnscaled } from './unscaled.ts'
import { zoneOffset } from './zone-offset.ts'

/** Gives a field one type, however it was spelled. It suits any validator's transform, and plain calls. */
export type Conversion<T> = (value: unknown, context?: unknown) => T

const DECIMAL = /^[+-]?\d{1,1000}(?:\.\d{1,1000})?(?:e[+-]?\d{1,3})?$/i
const INTEGER = /^[+-]?\d{1,1000}$/

/**
 * Makes a `Decimal` of a number, of its text, or of Kafka Connect's `{ scale, value }`. With `base64Scale`,
 * text is instead an unscaled value in base64, as Debezium sends a `numeric(p, s)`.
 *
 * @example z.object({ amount: z.transform(asDecimal()) })
 */
export function asDecimal({ base64Scale }: { base64Scale?: number } = {}): Conversion<Decimal> {
  return conversion((value) => {
    if (isDecimal(value)) return value
    // Adding zero turns -0 into 0.
    if (Number.isFinite(value)) return decimalOf((value as number) + 0)
    if (typeof value === 'bigint') return new Decimal(String(value))
    if (isRecord(value)) return connectDecimal(value.value, value.scale)
    if (Buffer.isBuffer(value)) return connectDecimal(value, base64Scale)
    if (typeof value !== 'string') throw invalidDecimal('it is neither a number nor text')
    if (base64Scale !== undefined) return connectDecimal(value, base64Scale)
    if (DECIMAL.test(value)) return decimalOf(value)
    throw invalidDecimal('its text is not a number. If it is base64, declare base64Scale')
  })
}

/** The decimal that Kafka Connect sends as bytes or base64. */
function connectDecimal(unscaled: unknown, scale: unknown): Decimal {
  const bytes = base64Bytes(unscaled)
  return readUnscaled(bytes, 0, bytes.length, scale)
}

/**
 * Makes a `bigint` of a whole number or its text.
 *
 * @example z.object({ id: z.transform(asBigInt()) })
 */
export function asBigInt(): Conversion<bigint> {
  return conversion((value) => {
    if (typeof value === 'bigint') return value
    if (Number.isSafeInteger(value)) return BigInt(value as number)
    if (typeof value === 'string' && INTEGER.test(value)) return BigInt(value)
    if (typeof value === 'number' || isDecimal(value)) {
      const decimal = new Decimal(value)
      if (decimal.isInteger() && decimal.e < 1000) return BigInt(decimal.toFixed())
    }
    throw new MillraceError('INVALID_INTEGER', 'The value is not a whole number.')
  })
}

/** What a time does not say about itself. */
export interface InstantOptions {
  /** What a number counts since 1970. Without it, a number is refused. */
  unit?: EpochUnit
  /** The zone of text with no offset, such as `'UTC'` or `'Europe/Berlin'`. Without it, such text is refused. */
  zone?: string
}

/**
 * Makes an `Instant` of ISO 8601 text, a `Date`, or a count since 1970.
 *
 * @example z.object({ placedAt: z.transform(asInstant({ unit: 'ms' })) })
 */
export function asInstant({ unit, zone }: InstantOptions = {}): Conversion<Instant> {
  if (unit !== undefined && !Object.hasOwn(UNIT_DIGITS, unit)) {
    throw invalidFormat("The unit of asInstant() must be 's', 'ms', 'us' or 'ns'.")
  }
  // A misspelt zone fails here, and not at the first record.
  if (zone !== undefined) zoneOffset(zone, 0)
  return conversion((value) => {
    if (isCount(value)) {
      if (unit === undefined) throw invalidTime('it is a number, so declare its unit')
      return fromEpoch(value, unit)
    }
    if (typeof value === 'string') return Instant.parse(value, zone)
    if (isInstant(value)) return value
    if (value instanceof Date) return new Instant(value.getTime())
    throw invalidTime('it is neither text nor a number')
  })
}

/** Parses text as JSON, rounding no number. Debezium sends a `json` or `jsonb` column as text. */
export function asJson(): Conversion<unknown> {
  return conversion((value) => {
    if (typeof value !== 'string' || !value.isWellFormed()) {
      throw new MillraceError('INVALID_JSON', 'The value is not JSON text.')
    }
    const bytes = Buffer.from(value)
    return parseJson(bytes, 0, bytes.length)
  })
}

/** Zod hands a transform a list of issues. A failure that goes there is reported with its field's name. */
function conversion<T>(convert: (value: unknown) => T): Conversion<T> {
  return (value, context) => {
    try {
      return convert(value)
    } catch (error) {
      const issues = (context as { issues?: unknown } | undefined)?.issues
      if (!(error instanceof MillraceError && Array.isArray(issues))) throw error
      issues.push({ code: 'custom', message: error.message, input: value })
      return undefined as T
    }
  }
}
