import { clockText, dayText, fitClock, fitDay, fitInstant, fitLocal, localText } from '../civil-time.ts'
import { type EpochUnit, fromEpoch } from '../epoch.ts'
import { fitInteger, type Integer } from '../exact-integer.ts'
import type { Instant } from '../instant.ts'
import { Unencodable } from '../unencodable.ts'
import { fitDecimal, readUnscaled, writeUnscaled } from '../unscaled.ts'
import type { Codec } from './codec.ts'
import type { Attributes } from './schema.ts'

function time(unit: EpochUnit, show: (time: Instant) => unknown, fit: (value: unknown) => Instant): Codec {
  return {
    read: (input) => show(fromEpoch(input.long(), unit)),
    write: (output, value) => output.long(countOf(fit(value), unit)),
  }
}

function countOf(time: Instant, unit: EpochUnit): Integer {
  if (unit === 'ms') {
    if (time.micros !== 0) throw new Unencodable('it has microseconds, and its field keeps milliseconds')
    return time.epochMs
  }
  const micros = time.epochMs * 1000 + time.micros
  if (unit === 'us' && Math.abs(micros) < 2 ** 52) return micros
  return fitInteger(time.epochMicros * (unit === 'ns' ? 1000n : 1n), 64)
}

const same = (time: Instant): Instant => time

const TIMES = new Map<string, Codec>([
  [
    'int date',
    { read: (input) => dayText(input.int()), write: (output, value) => output.long(fitDay(value)) },
  ],
  ['int time-millis', time('ms', clockText, fitClock)],
  ['long time-micros', time('us', clockText, fitClock)],
  ['long timestamp-millis', time('ms', same, fitInstant)],
  ['long timestamp-micros', time('us', same, fitInstant)],
  ['long timestamp-nanos', time('ns', same, fitInstant)],
  ['long local-timestamp-millis', time('ms', localText, fitLocal)],
  ['long local-timestamp-micros', time('us', localText, fitLocal)],
  ['long local-timestamp-nanos', time('ns', localText, fitLocal)],
])

/** The codec of a known logical type. `size` is that of a `fixed`. Avro has any other read as its plain type. */
export function logicalCodec(typeName: string, attributes: Attributes, size?: number): Codec | undefined {
  const { logicalType, scale = 0, precision } = attributes
  if (logicalType !== 'decimal' || (typeName !== 'bytes' && typeName !== 'fixed')) {
    return TIMES.get(`${typeName} ${logicalType}`)
  }
  if (!Number.isInteger(scale) || scale < 0) throw new Error('the scale of a decimal is not a whole number')
  return {
    read: (input) => readUnscaled(input.bytes, input.take(size ?? input.int()), input.at, scale),
    write(output, value) {
      const bytes = writeUnscaled(fitDecimal(value), scale, precision, size)
      if (size === undefined) output.sized(bytes)
      else output.raw(bytes)
    },
  }
}
