import { tooFine } from './iso-time.ts'
import { Refusal } from './refusal.ts'

/** The three parts that Postgres keeps apart, since months and days vary in length. */
export interface Interval {
  months: bigint
  days: bigint
  micros: bigint
}

export const SECOND = 1_000_000n
export const MINUTE = 60n * SECOND
export const HOUR = 60n * MINUTE

/** The first seven are in the order of ISO 8601. A lone `m` is left out, as it could be a month. */
const UNITS: [name: RegExp, part: keyof Interval, size: bigint][] = [
  [/^(?:y|yrs?|years?)$/, 'months', 12n],
  [/^mon(?:th)?s?$/, 'months', 1n],
  [/^(?:w|weeks?)$/, 'days', 7n],
  [/^(?:d|days?)$/, 'days', 1n],
  [/^(?:h|hrs?|hours?)$/, 'micros', HOUR],
  [/^min(?:ute)?s?$/, 'micros', MINUTE],
  [/^(?:s|sec(?:ond)?s?)$/, 'micros', SECOND],
  [/^(?:ms|milliseconds?)$/, 'micros', 1000n],
  [/^(?:us|microseconds?)$/, 'micros', 1n],
]

const MAX_LENGTH = 200
const N = String.raw`([+-]?\d+(?:\.\d+)?)`
const ISO = new RegExp(
  `^([+-]?)p(?=.)(?:${N}y)?(?:${N}m)?(?:${N}w)?(?:${N}d)?(?:t(?=.)(?:${N}h)?(?:${N}m)?(?:${N}s)?)?$`,
)
const TERM = new RegExp(String.raw`${N} ?([a-z]+) ?|([+-]?)(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$`, 'gy')
const UNREADABLE = new Refusal('the text is not an interval, such as P1DT2H30M or 1 day 02:30:00')

/** Reads an ISO 8601 duration, or counts with units and a clock, as Postgres prints them. */
export function parseInterval(text: string): Interval {
  if (text === '' || text.length > MAX_LENGTH) throw UNREADABLE
  const lower = text.toLowerCase()
  const iso = ISO.exec(lower)
  return iso ? fromIso(iso) : fromTerms(lower)
}

function fromIso([, sign, ...counts]: RegExpExecArray): Interval {
  const interval = { months: 0n, days: 0n, micros: 0n }
  counts.forEach((count, place) => {
    const [, part, size] = UNITS[place]!
    if (count !== undefined) add(interval, count, part, sign === '-' ? -size : size)
  })
  return interval
}

function fromTerms(text: string): Interval {
  const interval = { months: 0n, days: 0n, micros: 0n }
  let read = 0
  for (const [term, count, name, sign, hours, minutes, seconds = '0'] of text.matchAll(TERM)) {
    read += term.length
    if (count === undefined) {
      add(interval, `${sign}${hours}`, 'micros', HOUR)
      add(interval, `${sign}${minutes}`, 'micros', MINUTE)
      add(interval, `${sign}${seconds}`, 'micros', SECOND)
    } else {
      const unit = UNITS.find(([pattern]) => pattern.test(name!))
      if (!unit) throw UNREADABLE
      add(interval, count, unit[1], unit[2])
    }
  }
  if (read < text.length) throw UNREADABLE
  return interval
}

function add(interval: Interval, count: string, part: keyof Interval, size: bigint): void {
  const [whole, fraction = ''] = count.split('.')
  const scaled = BigInt(whole + fraction) * size
  const divisor = 10n ** BigInt(fraction.length)
  if (scaled % divisor !== 0n) {
    throw part === 'micros' ? tooFine(6) : new Refusal(`it has a fraction of ${part}; use a smaller unit`)
  }
  interval[part] += scaled / divisor
}
