import type { ColumnType } from './column-type.ts'
import { limitDigits } from './iso-time.ts'
import { HOUR, type Interval, MINUTE, parseInterval, SECOND } from './parse-interval.ts'
import { Refusal, wrongKind } from './refusal.ts'
import { TEXT_WIRE } from './wire.ts'

/** The fields that a typmod can name, finest first. The column drops what is finer than its finest. */
const FIELDS: { bit: number; name: string; holds(interval: Interval): boolean }[] = [
  { bit: 12, name: 'second', holds: () => true },
  { bit: 11, name: 'minute', holds: ({ micros }) => micros % MINUTE === 0n },
  { bit: 10, name: 'hour', holds: ({ micros }) => micros % HOUR === 0n },
  { bit: 3, name: 'day', holds: ({ micros }) => micros === 0n },
  { bit: 1, name: 'month', holds: ({ days, micros }) => days === 0n && micros === 0n },
  {
    bit: 2,
    name: 'year',
    holds: ({ months, days, micros }) => months % 12n === 0n && days === 0n && micros === 0n,
  },
]

/**
 * `interval`. The cell is ISO 8601 text, which reads the same under every `IntervalStyle`.
 * Postgres holds one day equal to 24 hours but stores them apart, so equal values can differ as cells.
 */
export function intervalType(typmod: number): ColumnType {
  const finest = FIELDS.find(({ bit }) => (typmod >> (16 + bit)) & 1)!
  const digits = typmod & 0xffff

  function check(value: unknown): string {
    if (typeof value !== 'string') throw wrongKind(value, 'text with units, such as PT90S or 90 seconds')
    const interval = parseInterval(value)
    const { months, days, micros } = interval
    if (!fits(months, 32n) || !fits(days, 32n) || !fits(micros, 64n))
      throw new Refusal('it is too long a time')
    if (!finest.holds(interval)) throw new Refusal(`the column keeps only whole ${finest.name}s`)
    const rest = limitDigits(Number(micros % MINUTE), digits)
    const seconds = (rest / Number(SECOND)).toFixed(6)
    return `P${months}M${days}DT${micros / HOUR}H${(micros % HOUR) / MINUTE}M${seconds}S`
  }

  return { check, comparesExactly: false, wire: TEXT_WIRE }
}

/** The two extremes are left out, because newer servers read them as infinities. */
function fits(count: bigint, bits: bigint): boolean {
  return (count < 0n ? -count : count) < 2n ** (bits - 1n) - 1n
}
