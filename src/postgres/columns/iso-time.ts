import { Refusal } from './refusal.ts'

/** Pieces of patterns. Each captures the arguments of the function that reads it. */
export const DAY = String.raw`(\d{4}-\d\d-\d\d)`
export const CLOCK = String.raw`(\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?)`
export const OFFSET = String.raw` ?(Z|UTC|[+-]\d\d(?::?\d\d(?::\d\d)?)?)`

export const MS_PER_DAY = 86_400_000
export const MICROS_PER_DAY = 1000 * MS_PER_DAY
/** Postgres counts from the start of 2000. */
export const EPOCH_MS = Date.UTC(2000, 0, 1)

const MICRO_DIGITS = 6
const DAYS_IN_MONTH = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
const DAYS_BEFORE_MONTH = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334]
const DAYS_BEFORE_EPOCH = 730_119

/** Days from the epoch to a `DAY`. */
export function readDay(day: string): number {
  const year = 100 * pair(day, 0) + pair(day, 2)
  const month = pair(day, 5)
  const date = pair(day, 8)
  const leapDay = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 1 : 0
  const lastDate = (DAYS_IN_MONTH[month - 1] ?? 0) + (month === 2 ? leapDay : 0)
  if (year === 0 || date === 0 || date > lastDate) throw new Refusal('the calendar has no such day')
  const past = year - 1
  const beforeYear = 365 * past + Math.floor(past / 4) - Math.floor(past / 100) + Math.floor(past / 400)
  return beforeYear + DAYS_BEFORE_MONTH[month - 1]! + (month > 2 ? leapDay : 0) + date - 1 - DAYS_BEFORE_EPOCH
}

/** Microseconds from midnight to a `CLOCK`. A leap second is refused, since Postgres would move it. */
export function readClock(clock: string): number {
  const minute = pair(clock, 3)
  const second = clock.length > 5 ? pair(clock, 6) : 0
  let micros = (pair(clock, 0) * 60 + minute) * 60 + second
  for (let i = 9; i < 9 + MICRO_DIGITS; i++) micros = 10 * micros + (i < clock.length ? digit(clock, i) : 0)
  for (let i = 9 + MICRO_DIGITS; i < clock.length; i++) if (digit(clock, i) > 0) throw tooFine(MICRO_DIGITS)
  if (minute > 59 || second > 59 || micros > MICROS_PER_DAY) throw new Refusal('a day has no such time')
  return micros
}

/** Seconds east of UTC in an `OFFSET`. */
export function readOffset(offset: string): number {
  if (offset[0] !== '+' && offset[0] !== '-') return 0
  const minute = offset.length > 3 ? pair(offset, offset[3] === ':' ? 4 : 3) : 0
  const second = offset.length > 6 ? pair(offset, offset.length - 2) : 0
  const hour = pair(offset, 1)
  if (hour > 15 || minute > 59 || second > 59) throw new Refusal('its UTC offset is out of range')
  return (offset[0] === '-' ? -1 : 1) * ((hour * 60 + minute) * 60 + second)
}

/** Returns `micros` if a column that keeps `digits` digits of a second holds it. Below zero, it keeps all. */
export function limitDigits(micros: number, digits: number): number {
  if (digits >= 0 && digits < MICRO_DIGITS && micros % 10 ** (MICRO_DIGITS - digits) !== 0) {
    throw tooFine(digits)
  }
  return micros
}

/** The refusal of a time that Postgres would round. */
export function tooFine(digits: number): Refusal {
  return new Refusal(`it has more than ${digits} digits after the seconds; cut them first`)
}

/** The text of a day that is counted from the epoch, with `time` where Postgres reads one. */
export function printDay(days: number, time = ''): string {
  const date = new Date(EPOCH_MS + days * MS_PER_DAY)
  const year = date.getUTCFullYear()
  const monthAndDay = date.toISOString().slice(-20, -14)
  return `${String(year > 0 ? year : 1 - year).padStart(4, '0')}${monthAndDay}${time}${year > 0 ? '' : ' BC'}`
}

/** The text of a time of day, at a fixed width. */
export function printClock(micros: number): string {
  const seconds = Math.floor(micros / 1e6)
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60]
  const fraction = String(micros % 1e6).padStart(MICRO_DIGITS, '0')
  return `${parts.map((part) => String(part).padStart(2, '0')).join(':')}.${fraction}`
}

function digit(text: string, at: number): number {
  return text.charCodeAt(at) - 0x30
}

function pair(text: string, at: number): number {
  return 10 * digit(text, at) + digit(text, at + 1)
}
