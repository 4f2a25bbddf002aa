import type { StandardSchemaV1 } from '@standard-schema/spec'
import { MillraceError } from '../../error.ts'
import type { ConnectSchema } from '../connect-schema.ts'
import type { Format } from '../format.ts'
import { invalidFormat, requireKnownOptions } from '../format-options.ts'
import { NULL_PAYLOAD } from '../nullable.ts'
import { isRecord } from '../print-json.ts'
import type { RegistryFormat } from '../registry/registry-format.ts'
import { checker } from '../validate.ts'
import type { Change } from './change.ts'
import { checkOld, checkUpdated } from './check-row.ts'
import { lostInMove, notAChange, truncated } from './event-errors.ts'
import { type EventReader, jsonReader, registryReader } from './event-reader.ts'
import { type ConvertRow, fieldsOf, rowConverter } from './logical-types.ts'
import { DEFAULT_PLACEHOLDER, placeholderTest } from './placeholder.ts'
import { belowStream, positionOf } from './position.ts'

type Row = Record<string, unknown>

/** How Debezium's keys are read. */
export interface DebeziumKeyOptions {
  /** `avro()`, `protobuf()` or `jsonSchema()`, with no validator. Without it, the bytes are JSON. */
  over?: RegistryFormat<unknown>
}

/** How Debezium's change events are read. */
export interface DebeziumOptions extends DebeziumKeyOptions {
  /** A truncate has no order among other partitions' changes, so it halts its task unless this says otherwise. */
  onTruncate?: 'halt' | 'dead-letter'
  /** Streamed changes outrank a Postgres snapshot. With `'current'`, it overwrites those that came before it. */
  snapshots?: 'current' | 'oldest'
  /** The connector's `unavailable.value.placeholder`, if that was changed. */
  placeholder?: string
}

const OPS = new Map<unknown, Change<unknown>['op']>([
  ['c', 'create'],
  ['u', 'update'],
  ['d', 'delete'],
  ['r', 'read'],
])

/** Debezium's change events, whose rows are taken to be `T` without a check. */
export function debezium<T = Row>(schema?: undefined, options?: DebeziumOptions): Format<Change<T>>
/**
 * Debezium's change events, whose rows are checked by any Standard Schema validator.
 *
 * @example t.stream('erp.public.orders', { value: debezium(Order) })
 */
export function debezium<Schema extends StandardSchemaV1>(
  schema: Schema,
  options?: DebeziumOptions,
): Format<Change<StandardSchemaV1.InferOutput<Schema>>>
export function debezium(schema?: StandardSchemaV1, options: DebeziumOptions = {}): Format<Change<unknown>> {
  requireKnownOptions(options, ['over', 'onTruncate', 'snapshots', 'placeholder'], 'debezium')
  const { onTruncate = 'halt', snapshots = 'oldest', placeholder = DEFAULT_PLACEHOLDER } = options
  if (onTruncate !== 'halt' && onTruncate !== 'dead-letter') {
    throw invalidFormat("The onTruncate of debezium() must be 'halt' or 'dead-letter'.")
  }
  if (snapshots !== 'current' && snapshots !== 'oldest') {
    throw invalidFormat("The snapshots of debezium() must be 'current' or 'oldest'.")
  }
  const check = checker(schema, 'debezium')
  const read = readerFor(options)
  const isPlaceholder = placeholderTest(placeholder)
  const converterFor = perSchema((envelope) => fieldsOf(envelope).find(({ field }) => field === 'after'))

  function takeUnavailable(row: Row): string[] {
    const names: string[] = []
    for (const name in row) if (isPlaceholder(row[name])) names.push(name)
    for (const name of names) delete row[name]
    return names
  }

  function oldRow(row: Row, convert: ConvertRow): Row {
    const absent = takeUnavailable(row)
    convert(row)
    return schema ? (checkOld(schema, row, absent) as Row) : row
  }

  return {
    name: 'debezium',
    nullable: false,
    skipsTombstones: true,
    decode(bytes, start, end) {
      const { payload, schema: envelope } = read(bytes, start, end)
      const event = requireObject(payload)
      const source = isRecord(event.source) ? event.source : {}
      if (event.op === 't') throw truncated(source, onTruncate)
      const op = OPS.get(event.op)
      const deleted = op === 'delete'
      const state = deleted ? event.before : event.after
      if (op === undefined || !isRecord(state)) throw notAChange(op)

      const convert = converterFor(envelope)
      const position = op === 'read' && snapshots === 'oldest' ? belowStream(source) : positionOf(source)
      if (deleted)
        return { row: oldRow(state, convert), deleted, position, op, before: null, unavailable: [], source }

      const unavailable = op === 'read' ? [] : takeUnavailable(state)
      if (op === 'create' && unavailable.length > 0) throw lostInMove(unavailable)
      convert(state)
      const row = schema && unavailable.length > 0 ? checkUpdated(schema, state, unavailable) : check(state)
      const before = isRecord(event.before) ? oldRow(event.before, convert) : null
      return { row, deleted, position, op, before, unavailable, source }
    },
  }
}

/** The key of Debezium's change events, taken to be `T` without a check. */
export function debeziumKey<T = Row>(schema?: undefined, options?: DebeziumKeyOptions): Format<T>
/** The key of Debezium's change events: an object of the key's columns, checked by a validator. */
export function debeziumKey<Schema extends StandardSchemaV1>(
  schema: Schema,
  options?: DebeziumKeyOptions,
): Format<StandardSchemaV1.InferOutput<Schema>>
export function debeziumKey(schema?: StandardSchemaV1, options: DebeziumKeyOptions = {}): Format<unknown> {
  requireKnownOptions(options, ['over'], 'debeziumKey')
  const check = checker(schema, 'debeziumKey')
  const read = readerFor(options)
  const converterFor = perSchema((key) => key)
  return {
    name: 'debezium-key',
    nullable: false,
    decode(bytes, start, end) {
      const { payload, schema: described } = read(bytes, start, end)
      const key = requireObject(payload)
      converterFor(described)(key)
      return check(key)
    },
  }
}

function readerFor({ over }: DebeziumKeyOptions): EventReader {
  if (over === undefined) return jsonReader()
  if (typeof over?.connectSchemaOf === 'function') return registryReader(over)
  throw invalidFormat(
    'The "over" of debezium() must be avro(), protobuf() or jsonSchema(). Leave it out for JSON.',
  )
}

function perSchema(
  rowOf: (schema: ConnectSchema) => ConnectSchema | undefined,
): (schema: ConnectSchema | undefined) => ConvertRow {
  const converters = new WeakMap<ConnectSchema, ConvertRow>()
  const none = rowConverter(undefined)
  return (schema) => {
    if (!schema) return none
    return converters.get(schema) ?? converters.set(schema, rowConverter(rowOf(schema))).get(schema)!
  }
}

function requireObject(payload: unknown): Row {
  if (isRecord(payload)) return payload
  if (payload === null)
    throw new MillraceError(NULL_PAYLOAD, 'The payload is JSON null, which is not a tombstone.')
  throw new MillraceError('NOT_DEBEZIUM', "The payload is not an object, as Debezium's keys and events are.")
}
