import { type Instant, isInstant } from '../../formats/instant.ts'
import type { ColumnType } from './column-type.ts'
import { DAY, EPOCH_MS, MS_PER_DAY, printDay, readDay } from './iso-time.ts'
import { Refusal, wrongKind } from './refusal.ts'

const PATTERN = new RegExp(`^${DAY}$`)
const INFINITY = 2 ** 31 - 1
const MINUS_INFINITY = -(2 ** 31)
const FIRST_MS = Date.UTC(-4713, 10, 24)

/** Whole milliseconds from Postgres's epoch. */
export function readDate(date: Date | Instant): number {
  const ms = date instanceof Date ? date.getTime() : date.epochMs
  if (Number.isNaN(ms)) throw new Refusal('it is an invalid Date')
  if (ms < FIRST_MS) throw new Refusal('it is before the first day that Postgres holds, in 4714 BC')
  return ms - EPOCH_MS
}

/** The microseconds that `readDate` leaves out. */
export function microsOf(date: Date | Instant): number {
  return date instanceof Date ? 0 : date.micros
}

/** `date`. The cell counts days from 2000. */
export const DATE: ColumnType = {
  check(value) {
    if (typeof value === 'string') {
      if (PATTERN.test(value)) return readDay(value)
      if (value === 'infinity') return INFINITY
      if (value === '-infinity') return MINUS_INFINITY
      throw new Refusal('the text is not an ISO date with no time, such as 2024-01-31')
    }
    if (!(value instanceof Date || isInstant(value))) throw wrongKind(value, 'ISO text, a Date or an Instant')
    const ms = readDate(value)
    if (ms % MS_PER_DAY !== 0 || microsOf(value) !== 0)
      throw new Refusal('it is not at midnight UTC, and its time would be lost')
    return ms / MS_PER_DAY
  },
  comparesExactly: true,
  wire: {
    name: 'date',
    oid: 1082,
    size: () => 4,
    write: (cell: number, buffer, _view, at) => buffer.writeInt32BE(cell, at),
  },
  literal(cell: number) {
    if (cell === INFINITY) return 'infinity'
    return cell === MINUS_INFINITY ? '-infinity' : printDay(cell)
  },
}
