import { inspect } from 'node:util'
import { MillraceError } from '../error.ts'
import { type LocalTime, parseTime } from './parse-time.ts'
import { printDayAndClock } from './print-time.ts'
import { zoneOffset } from './zone-offset.ts'

const BRAND = Symbol.for('millrace.instant')
/** The range of a `Date`. */
const MAX_MS = 8.64e15

/**
 * A point in time, exact to the microsecond, where a `Date` keeps milliseconds. It never changes.
 *
 * @example Instant.parse('2024-03-01T17:00:35.123897+07:00').toString() // '2024-03-01T10:00:35.123897Z'
 */
export class Instant {
  /** Milliseconds since 1970, rounded down. */
  readonly epochMs: number
  /** Microseconds past `epochMs`, from 0 to 999. */
  readonly micros: number

  constructor(epochMs: number, micros = 0) {
    if (!(Number.isInteger(epochMs) && Math.abs(epochMs) <= MAX_MS)) {
      throw invalidTime('it is not a whole number of milliseconds within 100 million days of 1970')
    }
    if (!(Number.isInteger(micros) && micros >= 0 && micros < 1000)) {
      throw invalidTime('its microseconds are not a whole number from 0 to 999')
    }
    // Adding zero turns -0 into 0.
    this.epochMs = epochMs + 0
    this.micros = micros + 0
  }

  /** From microseconds since 1970. */
  static fromEpochMicros(count: number | bigint): Instant {
    if (typeof count === 'bigint') {
      const micros = ((count % 1000n) + 1000n) % 1000n
      return new Instant(Number((count - micros) / 1000n), Number(micros))
    }
    if (!Number.isSafeInteger(count)) throw invalidTime('it is not a whole number of microseconds')
    const micros = ((count % 1000) + 1000) % 1000
    return new Instant((count - micros) / 1000, micros)
  }

  /** From ISO 8601 text. Text with no offset needs a `zone`, such as `'UTC'` or `'Europe/Berlin'`. */
  static parse(text: string, zone?: string): Instant {
    const time = parseTime(text)
    if (typeof time === 'string') throw invalidTime(time)
    return new Instant(time.localMs - (time.offsetMs ?? offsetIn(zone, time)), time.micros)
  }

  /** Negative if `a` is earlier, for sorting. */
  static compare(a: Instant, b: Instant): number {
    return a.epochMs - b.epochMs || a.micros - b.micros
  }

  /** Microseconds since 1970. */
  get epochMicros(): bigint {
    return BigInt(this.epochMs) * 1000n + BigInt(this.micros)
  }

  /** Whether both are the same point in time. */
  equals(other: Instant): boolean {
    return Instant.compare(this, other) === 0
  }

  /** Drops the microseconds. */
  toDate(): Date {
    return new Date(this.epochMs)
  }

  /** ISO 8601 in UTC, with six digits after the seconds. */
  toString(): string {
    return `${printDayAndClock(this.epochMs, this.micros)}Z`
  }

  /** The same as `toString`. */
  toJSON(): string {
    return this.toString()
  }

  /** Lets `<` and `>` compare instants exactly. */
  valueOf(): bigint {
    return this.epochMicros
  }

  [inspect.custom](): string {
    return `Instant ${this.toString()}`
  }

  get [Symbol.toStringTag](): string {
    return 'Instant'
  }

  get [BRAND](): true {
    return true
  }

  static [Symbol.hasInstance](value: unknown): boolean {
    return isInstant(value)
  }
}

/** Whether `value` is an instant from any copy of this package. */
export function isInstant(value: unknown): value is Instant {
  return typeof value === 'object' && value !== null && BRAND in value
}

/** The error for a value that is no instant. */
export function invalidTime(cause: string): MillraceError {
  return new MillraceError('INVALID_TIME', `The value is not an instant: ${cause}.`)
}

function offsetIn(zone: string | undefined, { localMs }: LocalTime): number {
  if (zone === undefined) throw invalidTime('it has no UTC offset, so declare its zone')
  const offset = zoneOffset(zone, localMs)
  if (offset === undefined) throw invalidTime(`clocks in ${zone} skipped or repeated it, so send its offset`)
  return offset
}
