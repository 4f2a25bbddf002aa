import { Ambiguous, BadCell } from './cell.ts'

export type DateOrder = 'dmy' | 'mdy' | 'ymd'

const MAX_LENGTH = 100
const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
)
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /i
const TIME =
  /(?:T|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.?m\.?)? ?(Z|UTC|GMT)?(?:([-+]\d\d):?(\d\d)?)?$/i
/** A year of two digits is in the hundred years from this one, as POSIX has it. */
const FIRST_SHORT_YEAR = 1969

/** A date and a time in ISO 8601's spelling. */
export interface Written {
  date: string
  time?: string
  fraction?: string
  /** `Z` or `+01:00`. */
  offset?: string | undefined
}

/** The date that each order of day, month and year gives, for those that give one. */
function readings(text: string): Partial<Record<DateOrder, string | undefined>> {
  const parts = /^\d{8}$/.test(text)
    ? [text.slice(0, 4), text.slice(4, 6), text.slice(6)]
    : text.replace(/(?<=\d)(?:st|nd|rd|th)\b|\.$/gi, '').split(/[-/., ]+/)
  if (parts.length !== 3) return {}
  const [a, b, c] = parts as [string, string, string]
  return { dmy: isoDate(c, b, a), mdy: isoDate(c, a, b), ymd: isoDate(a, b, c) }
}

function isoDate(year: string, month: string, day: string): string | undefined {
  if (!/^(?:\d\d){1,2}$/.test(year) || !/^\d\d?$/.test(day)) return undefined
  const named = MONTHS.findIndex((name) => month.length >= 3 && name.startsWith(month.toLowerCase())) + 1
  if (named === 0 && !/^\d\d?$/.test(month)) return undefined
  const full = year.length === 4 ? year : FIRST_SHORT_YEAR + ((Number(year) + 2000 - FIRST_SHORT_YEAR) % 100)
  const date = `${full}-${String(named || month).padStart(2, '0')}-${day.padStart(2, '0')}`
  return new Date(date).getUTCDate() === Number(day) ? date : undefined
}

/** The orders that could be meant. Convention settles `03.04.2026` and `03-Apr-26`, which have the day first. */
function candidates(text: string): [DateOrder, string][] {
  const all = Object.entries(readings(text)).filter(([, date]) => date) as [DateOrder, string][]
  const isDayFirst = /^\d\d?(?:\. ?\d\d?\. ?\d{4}|\W+[a-z]+\W+\d+)$/i.test(text)
  return isDayFirst && all[0]?.[0] === 'dmy' ? all.slice(0, 1) : all
}

function split(cell: string): [date: string, time: RegExpExecArray | null] {
  const text = cell.length > MAX_LENGTH ? '' : cell.replace(/\s+/g, ' ').replace(WEEKDAY, '')
  const time = TIME.exec(text)
  return [text.slice(0, time?.index), time]
}

/** Whether a date says its own order, whatever other dates in the file do. */
function isPlain(text: string): boolean {
  return /^\d{4}|[a-z]{3}/i.test(text)
}

/** The orders in which a cell is a date, if that tells anything about the other dates in its file. */
export function ordersShown(cell: string): DateOrder[] {
  const [text] = split(cell)
  return isPlain(text) ? [] : candidates(text).map(([order]) => order)
}

/** A cell as a date, with its time if it has one. */
export function writtenOf(cell: string, order: DateOrder | undefined): Written {
  const [text, time] = split(cell)
  const found = candidates(text)
  const stated = order && readings(text)[order]
  if (order === undefined && new Set(found.map(([, date]) => date)).size > 1) {
    const orders = found.map(([each]) => each)
    throw new Ambiguous('a date whose day and month can be read in more than one order', 'dateOrder', orders)
  }
  const date = stated ?? (order === undefined || isPlain(text) ? found[0]?.[1] : undefined)
  if (date === undefined)
    throw new BadCell(found.length > 0 ? `is no date in the order ${order}` : 'is no date')
  if (time === null) return { date }

  const [, hours, minutes, seconds = '00', fraction, half, utc, offsetHours, offsetMinutes = '00'] = time
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours)
  const sixties = [minutes, seconds, offsetMinutes].map(Number)
  if (Number(hours) > (half ? 12 : 23) || Math.max(...sixties) > 59 || Math.abs(Number(offsetHours)) > 23) {
    throw new BadCell('has no valid time')
  }
  return {
    date,
    time: `${String(hour).padStart(2, '0')}:${minutes}:${seconds}`,
    fraction: fraction ? `.${fraction}` : '',
    offset: offsetHours ? `${offsetHours}:${offsetMinutes}` : utc && 'Z',
  }
}
