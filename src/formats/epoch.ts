import { isDecimal } from './decimal.ts'
import { Instant, invalidTime } from './instant.ts'

/** The units that time since 1970 is counted in, as powers of ten of a second. */
export const UNIT_DIGITS = { s: 0, ms: 3, us: 6, ns: 9 } as const

/** Seconds, milliseconds, microseconds or nanoseconds. */
export type EpochUnit = keyof typeof UNIT_DIGITS

const COUNT = /^(-?\d{1,30})(?:\.(\d{1,30}))?$/

/** Whether `value` is a number of any kind, or the text of one. */
export function isCount(value: unknown): boolean {
  if (typeof value === 'string') return COUNT.test(value)
  return typeof value === 'number' || typeof value === 'bigint' || isDecimal(value)
}

/** The instant that is `count` units after 1970. The count may have a fraction, down to a microsecond. */
export function fromEpoch(count: unknown, unit: EpochUnit): Instant {
  if (Number.isSafeInteger(count)) {
    if (unit === 'ms') return new Instant(count as number)
    if (unit === 'us') return Instant.fromEpochMicros(count as number)
  }
  const [, whole, fraction = ''] = COUNT.exec(isCount(count) ? String(count) : '') ?? []
  if (whole === undefined) throw invalidTime(`it is not a count of ${unit} since 1970`)
  const scaled = BigInt(whole + fraction) * 1_000_000n
  const divisor = 10n ** BigInt(fraction.length + UNIT_DIGITS[unit])
  if (scaled % divisor !== 0n) throw invalidTime('it is finer than a microsecond')
  return Instant.fromEpochMicros(scaled / divisor)
}
