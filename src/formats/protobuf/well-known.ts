import { clockText, fitClock, fitDay, fitInstant } from '../civil-time.ts'
import { Instant, invalidTime } from '../instant.ts'
import { Unencodable } from '../unencodable.ts'
import { fitDecimal, readUnscaled, writeUnscaled } from '../unscaled.ts'

/** Between the fields of a message, already plain, and the one value that it stands for. */
export interface WellKnown<Fields = never> {
  toValue(fields: Fields): unknown
  toFields(value: unknown): object
}

function instantOf(seconds: number, nanos: number): Instant {
  if (nanos % 1000 !== 0) throw invalidTime('it is finer than a microsecond')
  if (nanos < 0 || nanos >= 1e9) throw invalidTime('its nanos are out of range')
  return new Instant(Number(seconds) * 1000 + Math.floor(nanos / 1e6), (nanos / 1000) % 1000)
}

function secondsOf({ epochMs, micros }: Instant): { seconds: number; nanos: number } {
  const seconds = Math.floor(epochMs / 1000)
  return { seconds, nanos: ((epochMs - seconds * 1000) * 1000 + micros) * 1000 }
}

const timestamp: WellKnown<{ seconds: number; nanos: number }> = {
  toValue: ({ seconds, nanos }) => instantOf(seconds, nanos),
  toFields: (value) => secondsOf(fitInstant(value)),
}

const timeOfDay: WellKnown<{ hours: number; minutes: number; seconds: number; nanos: number }> = {
  toValue: ({ hours, minutes, seconds, nanos }) =>
    clockText(instantOf((hours * 60 + minutes) * 60 + seconds, nanos)),
  toFields(value) {
    const { seconds, nanos } = secondsOf(fitClock(value))
    return {
      hours: Math.floor(seconds / 3600),
      minutes: Math.floor(seconds / 60) % 60,
      seconds: seconds % 60,
      nanos,
    }
  },
}

const date: WellKnown<{ year: number; month: number; day: number }> = {
  toValue: ({ year, month, day }) =>
    [year, month, day].map((part, i) => String(part).padStart(i ? 2 : 4, '0')).join('-'),
  toFields(value) {
    const day = new Date(fitDay(value) * 86_400_000)
    const year = day.getUTCFullYear()
    if (year < 1 || year > 9999) throw new Unencodable('its year is not from 1 to 9999')
    return { year, month: day.getUTCMonth() + 1, day: day.getUTCDate() }
  },
}

const decimal: WellKnown<{ value: Buffer; scale: number }> = {
  toValue: ({ value, scale }) => readUnscaled(value, 0, value.length, scale),
  toFields(value) {
    const number = fitDecimal(value)
    const scale = number.decimalPlaces()
    return { value: writeUnscaled(number, scale), precision: number.precision(true), scale }
  },
}

const wrapper: WellKnown<{ value: unknown }> = {
  toValue: ({ value }) => value,
  toFields: (value) => ({ value }),
}
const WRAPPED = ['Double', 'Float', 'Int64', 'UInt64', 'Int32', 'UInt32', 'Bool', 'String', 'Bytes']

/** The messages that stand for one value, by full name. */
export const WELL_KNOWN = new Map<string, WellKnown>([
  ['.google.protobuf.Timestamp', timestamp],
  ['.google.type.TimeOfDay', timeOfDay],
  ['.google.type.Date', date],
  ['.confluent.type.Decimal', decimal],
  ...WRAPPED.map((name): [string, WellKnown] => [`.google.protobuf.${name}Value`, wrapper]),
])
