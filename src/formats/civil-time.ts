import { Instant, invalidTime } from './instant.ts'
import { printClock, printDay, printDayAndClock } from './print-time.ts'
import { expected, Unencodable } from './unencodable.ts'

// A day, a time of day and a timestamp with no zone are not points in time, so they stay ISO 8601 text.

const DAY_MS = 86_400_000
const DAY = /^[+-]?\d+-\d\d-\d\d$/
const CLOCK = /^\d\d:\d\d(?::[\d.]+)?$/
const ENDS_IN_CLOCK = /[T ]\d\d:\d\d(?::[\d.]+)?$/

/** `2024-03-01` for a count of days since 1970. */
export function dayText(days: number): string {
  if (!Number.isInteger(days) || Math.abs(days) > 1e8)
    throw invalidTime('it is not a whole number of days, up to 100 million')
  return printDay(days)
}

/** `10:00:35.123897` for a time of day, given as that time on the first day of 1970. */
export function clockText(time: Instant): string {
  if (time.epochMs < 0 || time.epochMs + time.micros / 1000 > DAY_MS)
    throw invalidTime('a day has no such time')
  return printClock(time.epochMs, time.micros)
}

/** `2024-03-01T10:00:35.123897` for a timestamp with no zone, given as if it were in UTC. */
export function localText(time: Instant): string {
  return printDayAndClock(time.epochMs, time.micros)
}

/** The reverse of `dayText`, for an encoder. */
export function fitDay(value: unknown): number {
  if (typeof value !== 'string' || !DAY.test(value)) throw expected('text such as 2024-03-01', value)
  return fitParsed(`${value}T00:00`, 'UTC').epochMs / DAY_MS
}

/** The reverse of `clockText`, for an encoder. */
export function fitClock(value: unknown): Instant {
  if (typeof value !== 'string' || !CLOCK.test(value)) throw expected('text such as 10:00:35.123', value)
  return fitParsed(`1970-01-01T${value}`, 'UTC')
}

/** The reverse of `localText`, for an encoder. */
export function fitLocal(value: unknown): Instant {
  if (typeof value !== 'string' || !ENDS_IN_CLOCK.test(value)) {
    throw expected('text with no offset, such as 2024-03-01T10:00:35', value)
  }
  return fitParsed(value, 'UTC')
}

/** `value`, for an encoder, if it is a point in time. */
export function fitInstant(value: unknown): Instant {
  if (value instanceof Instant) return value
  if (value instanceof Date && !Number.isNaN(value.getTime())) return new Instant(value.getTime())
  if (typeof value === 'string') return fitParsed(value)
  throw expected('an Instant or a Date', value)
}

function fitParsed(text: string, zone?: string): Instant {
  try {
    return Instant.parse(text, zone)
  } catch {
    throw new Unencodable(`it is not a valid ISO 8601 time${zone ? '' : ' with an offset'}`)
  }
}
