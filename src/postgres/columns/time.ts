import type { ColumnType } from './column-type.ts'
import { CLOCK, limitDigits, OFFSET, printClock, readClock, readOffset } from './iso-time.ts'
import { Refusal, wrongKind } from './refusal.ts'
import { int64Wire, TEXT_WIRE } from './wire.ts'

const PATTERN = new RegExp(`^${CLOCK}(?:${OFFSET})?$`, 'i')

/** Seconds east of UTC. Text has an offset exactly if the column is `zoned`: none is dropped or guessed. */
export function requireOffset(offset: string | undefined, zoned: boolean): number {
  if (zoned && offset === undefined) {
    throw new Refusal('the text has no time zone; add Z or an offset such as +07:00')
  }
  if (!zoned && offset !== undefined) {
    throw new Refusal('the text has a time zone, which the column would drop; remove it, or change the type')
  }
  return offset === undefined ? 0 : readOffset(offset)
}

function read(value: unknown, digits: number, zoned: boolean): { micros: number; offset: number } {
  if (typeof value !== 'string') throw wrongKind(value, 'a time of day as text')
  const match = PATTERN.exec(value)
  if (!match) throw new Refusal('the text is not an ISO time of day, such as 13:45:30.25')
  return { micros: limitDigits(readClock(match[1]!), digits), offset: requireOffset(match[2], zoned) }
}

/** `time`. The cell counts microseconds from midnight. */
export function timeType(digits: number): ColumnType {
  return {
    check: (value) => read(value, digits, false).micros,
    comparesExactly: true,
    wire: int64Wire('time', 1083),
    literal: printClock,
  }
}

/** `timetz`. Postgres holds two equal only if both the time and the offset are. */
export function zonedTimeType(digits: number): ColumnType {
  function check(value: unknown): string {
    const { micros, offset } = read(value, digits, true)
    return `${printClock(micros)}${offset < 0 ? '-' : '+'}${printClock(Math.abs(offset) * 1e6).slice(0, 8)}`
  }
  return { check, comparesExactly: true, wire: TEXT_WIRE }
}
