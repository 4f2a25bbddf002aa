import { MillraceError } from '../../error.ts'
import { base64Bytes } from '../base64.ts'
import { clockText, dayText, localText } from '../civil-time.ts'
import type { ConnectSchema } from '../connect-schema.ts'
import { asDecimal, asJson } from '../conversions.ts'
import { type EpochUnit, fromEpoch } from '../epoch.ts'
import { Instant, isInstant } from '../instant.ts'
import { isRecord } from '../print-json.ts'

// Avro has logical types of its own, so a value may have been converted already.

type Convert = (value: unknown) => unknown

/** The counts that stand for Postgres's `infinity` and `-infinity` in a `timestamp`, whatever the unit. */
const INFINITIES = new Map<unknown, string>([
  [9223372036825200000n, 'infinity'],
  [-9223372036832400000n, '-infinity'],
])

const decimal = asDecimal()
const day: Convert = (value) => (typeof value === 'string' ? value : dayText(value as number))
const zoned: Convert = (value) =>
  value === 'infinity' || value === '-infinity' ? value : Instant.parse(String(value))

function clock(unit: EpochUnit): Convert {
  return (value) => (typeof value === 'string' ? value : clockText(fromEpoch(value, unit)))
}

function local(unit: EpochUnit): Convert {
  return (value) => INFINITIES.get(value) ?? localText(isInstant(value) ? value : fromEpoch(value, unit))
}

const BY_NAME = new Map<string | undefined, Convert>([
  ['io.debezium.data.VariableScaleDecimal', decimal],
  ['io.debezium.data.Json', asJson()],
  ['io.debezium.time.ZonedTimestamp', zoned],
  ['io.debezium.time.Date', day],
  ['io.debezium.time.Time', clock('ms')],
  ['io.debezium.time.MicroTime', clock('us')],
  ['io.debezium.time.NanoTime', clock('ns')],
  ['io.debezium.time.Timestamp', local('ms')],
  ['io.debezium.time.MicroTimestamp', local('us')],
  ['io.debezium.time.NanoTimestamp', local('ns')],
  ['io.debezium.time.MicroDuration', (micros) => `PT${decimal(micros).div(1e6).toFixed()}S`],
  ['org.apache.kafka.connect.data.Date', day],
  ['org.apache.kafka.connect.data.Time', clock('ms')],
  ['org.apache.kafka.connect.data.Timestamp', local('ms')],
])

/** Makes the columns of a row exact, in place. */
export type ConvertRow = (row: Record<string, unknown>) => void

/** The conversion for rows of this schema. */
export function rowConverter(schema: ConnectSchema | undefined): ConvertRow {
  const columns = fieldsOf(schema).flatMap((column) => {
    const convert = column.type === 'array' ? arrayConverter(column.items) : converter(column)
    return convert ? [{ name: String(column.field), convert }] : []
  })
  return (row) => {
    for (const { name, convert } of columns) {
      if (!Object.hasOwn(row, name) || row[name] === null) continue
      try {
        row[name] = convert(row[name])
      } catch (error) {
        if (!(error instanceof MillraceError)) throw error
        throw new MillraceError(error.code, `Column ${name}: ${error.message}`)
      }
    }
  }
}

/** The fields of a schema, which came from outside and may be anything. */
export function fieldsOf(schema: ConnectSchema | undefined): ConnectSchema[] {
  const fields = schema?.fields
  return Array.isArray(fields) ? fields.filter(isRecord) : []
}

function arrayConverter(items: ConnectSchema | undefined): Convert | undefined {
  const convert = items ? converter(items) : undefined
  if (!convert) return undefined
  return (value) =>
    Array.isArray(value) ? value.map((item) => (item === null ? null : convert(item))) : value
}

function converter({ name, type, parameters }: ConnectSchema): Convert | undefined {
  if (name === 'org.apache.kafka.connect.data.Decimal') {
    return asDecimal({ base64Scale: Number.parseFloat(String(parameters?.scale)) })
  }
  if (type === 'bytes') return base64Bytes
  // JSON spells NaN and the infinities as text.
  if (type === 'double' || type === 'float') return (value) => Number(value)
  return BY_NAME.get(name)
}
