import { Ambiguous, BadCell } from './cell.ts'
import { remembering } from './remembering.ts'

export type DateOrder = 'dmy' | 'mdy' | 'ymd'

export const ORDERS: DateOrder[] = ['dmy', 'mdy', 'ymd']

const MAX_LENGTH = 100
const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
)
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /i
const TIME =
  /(?:T|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.?m\.?)? ?(Z|UTC|GMT)?(?:([-+]\d\d):?(\d\d)?)?$/i
/** What programs write. It needs no respelling, which takes most of the time. */
const ISO_TIME =
  /^(\d{4}-\d\d-\d\d)[T ]((?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d)(\.\d{1,9})?(Z|[-+][01]\d:[0-5]\d)?$/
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

function partsOf(text: string): string[] {
  if (/^\d{8}$/.test(text)) return [text.slice(0, 4), text.slice(4, 6), text.slice(6)]
  return text.replace(/(?<=\d)(?:st|nd|rd|th)\b|\.$/gi, '').split(/[-/., ]+/)
}

/** The date that this order of day, month and year gives, if it gives one. */
function reading(parts: string[], order: DateOrder): string | undefined {
  if (parts.length !== 3) return undefined
  const [a, b, c] = parts as [string, string, string]
  return order === 'dmy' ? isoDate(c, b, a) : order === 'mdy' ? isoDate(c, a, b) : isoDate(a, b, c)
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
  const parts = partsOf(text)
  const all = ORDERS.map((order) => [order, reading(parts, order)]).filter(([, date]) => date) as [
    DateOrder,
    string,
  ][]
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

function dateOf(text: string, order: DateOrder | undefined): string {
  const stated = order && reading(partsOf(text), order)
  if (stated) return stated
  const found = candidates(text)
  if (order === undefined && new Set(found.map(([, date]) => date)).size > 1) {
    const orders = found.map(([each]) => each)
    throw new Ambiguous('a date whose day and month can be read in more than one order', 'dateOrder', orders)
  }
  const date = order === undefined || isPlain(text) ? found[0]?.[1] : undefined
  if (date !== undefined) return date
  if (found.length > 0) throw new BadCell(`is no date in the order ${order}`)
  // Spreadsheets count from 1900 or from 1904, and the file does not say which.
  const isDayCount = /^\d{5}(?:[.,]\d+)?$/.test(text)
  throw new BadCell(
    isDayCount ? "looks like a spreadsheet's day number. Format the column as a date" : 'is no date',
  )
}

/** Reads a column's cells as dates, each with its time if it has one. */
export function dateReader(order: DateOrder | undefined): (cell: string) => Written {
  const remembered = remembering((text) => dateOf(text, order))
  return (cell) => {
    const iso = ISO_TIME.exec(cell)
    if (iso) return { date: remembered(iso[1]!), time: iso[2]!, fraction: iso[3] ?? '', offset: iso[4] }
    const [text, time] = split(cell)
    const date = remembered(text)
    return time === null ? { date } : withTime(date, time)
  }
}

function withTime(date: string, time: RegExpExecArray): Written {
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
