import { isInstant } from '../../formats/instant.ts'
import type { ColumnType } from './column-type.ts'
import { microsOf, readDate } from './date.ts'
import { integerCell } from './integer.ts'
import {
  CLOCK,
  DAY,
  limitDigits,
  MICROS_PER_DAY,
  MS_PER_DAY,
  OFFSET,
  printClock,
  printDay,
  readClock,
  readDay,
} from './iso-time.ts'
import { Refusal, wrongKind } from './refusal.ts'
import { requireOffset } from './time.ts'
import { int64Wire } from './wire.ts'

const PATTERN = new RegExp(`^${DAY}(?:[T ]${CLOCK}(?:${OFFSET})?)?$`, 'i')
const INFINITY = 2n ** 63n - 1n
const MINUS_INFINITY = -(2n ** 63n)
const BIG_DAY = BigInt(MICROS_PER_DAY)
/** Within this many days of the epoch, a count of microseconds is a safe integer. */
const SAFE_DAYS = 100_000

/**
 * `timestamp` and, if `zoned`, `timestamptz`. The cell counts microseconds from 2000.
 * A `Date` or an `Instant` goes into a `timestamp` as its time in UTC, whatever the zone of the process or the session.
 */
export function timestampType(digits: number, zoned: boolean): ColumnType {
  function check(value: unknown): number | bigint {
    if (typeof value === 'string') return fromText(value)
    if (typeof value === 'number' || typeof value === 'bigint') {
      throw new Refusal('a bare number has no unit; pass a Date, an Instant or ISO text')
    }
    if (!(value instanceof Date || isInstant(value))) throw wrongKind(value, 'a Date, an Instant or ISO text')
    const ms = readDate(value)
    const rest = ms % MS_PER_DAY
    return instant((ms - rest) / MS_PER_DAY, limitDigits(1000 * rest + microsOf(value), digits))
  }

  function fromText(text: string): number | bigint {
    const match = PATTERN.exec(text)
    if (!match) {
      if (text === 'infinity') return INFINITY
      if (text === '-infinity') return MINUS_INFINITY
      throw new Refusal(`the text is not an ISO time, such as 2024-01-31T13:45:30.25${zoned ? 'Z' : ''}`)
    }
    const micros = match[2] === undefined ? 0 : limitDigits(readClock(match[2]), digits)
    return instant(readDay(match[1]!), micros - 1e6 * requireOffset(match[3], zoned))
  }

  function literal(cell: number | bigint): string {
    if (cell === INFINITY) return 'infinity'
    if (cell === MINUS_INFINITY) return '-infinity'
    const micros = ((BigInt(cell) % BIG_DAY) + BIG_DAY) % BIG_DAY
    const days = Number((BigInt(cell) - micros) / BIG_DAY)
    return printDay(days, ` ${printClock(Number(micros))}${zoned ? '+00' : ''}`)
  }

  const wire = zoned ? int64Wire('timestamptz', 1184) : int64Wire('timestamp', 1114)
  return { check, comparesExactly: true, wire, literal }
}

function instant(days: number, micros: number): number | bigint {
  if (Math.abs(days) < SAFE_DAYS) return days * MICROS_PER_DAY + micros
  return integerCell(BigInt(days) * BIG_DAY + BigInt(micros))
}
