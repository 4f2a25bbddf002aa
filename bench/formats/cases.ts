import { randomInt } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { z } from 'zod'
import type { NotReady } from '../../src/error.ts'
import { avro } from '../../src/formats/avro/index.ts'
import { asDecimal, asInstant } from '../../src/formats/conversions.ts'
import { debezium } from '../../src/formats/debezium/debezium.ts'
import { Decimal } from '../../src/formats/decimal.ts'
import type { Encode, Format } from '../../src/formats/format.ts'
import { Instant } from '../../src/formats/instant.ts'
import { int64 } from '../../src/formats/integers.ts'
import { json } from '../../src/formats/json.ts'
import { jsonSchema } from '../../src/formats/json-schema/index.ts'
import { protobuf } from '../../src/formats/protobuf/index.ts'
import { text } from '../../src/formats/text.ts'
import { Order, order } from './order.ts'

/** A format that is ready, and random values for it. */
export interface Case {
  format: Format<unknown>
  encode: Encode<unknown>
  value(): unknown
}

const TARGET = { topic: 'orders', part: 'value' } as const
const NAMES = Object.keys(Order.shape)

function plain(): Record<string, unknown> {
  return JSON.parse(order())
}

/** An order with one decimal and one instant. */
function exact(): object {
  const at = new Instant(1.7e12 + randomInt(1e10), randomInt(1000))
  return { ...plain(), cents: new Decimal(randomInt(1e6)).div(100), at }
}

function typeOf<T>(name: string, special: Record<string, T>): T | 'string' {
  return special[name] ?? 'string'
}

function avroSchema(special: Record<string, unknown>): string {
  const fields = NAMES.map((name) => ({ name, type: typeOf(name, { quantity: 'int', ...special }) }))
  return JSON.stringify({ type: 'record', name: 'Order', fields })
}

function protoSchema(special: Record<string, string>): string {
  const fields = NAMES.map(
    (name, i) => `${typeOf(name, { quantity: 'int32', ...special })} ${name} = ${i + 1};`,
  )
  return `syntax = "proto3"; import "google/protobuf/timestamp.proto"; import "confluent/type/decimal.proto";
    message Order { ${fields.join(' ')} }`
}

async function local(format: Format<unknown>, value: () => unknown): Promise<Case> {
  return { format, value, encode: (format.encoder ?? json().encoder!)(TARGET) }
}

/** Runs a registry with one schema until the format has fetched it. */
async function registered(
  make: typeof avro,
  schemaType: string,
  schema: string,
  value: () => unknown,
): Promise<Case> {
  const server = createServer((_, response) => response.end(JSON.stringify({ id: 1, schemaType, schema })))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const format = make(undefined, {
    registry: { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` },
  })
  const encode = format.encoder(TARGET)
  await Promise.try(() => encode(value())).catch((error: NotReady) => error.ready)
  const bytes = Buffer.from(encode(value()))
  await Promise.try(() => format.decode(bytes, 0, bytes.length)).catch((error: NotReady) => error.ready)
  server.close()
  return { format, encode, value }
}

function change(): object {
  const source = {
    version: '3.3.1.Final',
    connector: 'postgresql',
    name: 'erp',
    ts_ms: 1.7e12,
    snapshot: 'false',
    db: 'erp',
    schema: 'public',
    table: 'orders',
    txId: randomInt(1e9),
    lsn: randomInt(1e12),
    xmin: null,
  }
  return {
    before: null,
    after: { ...plain(), cents: 'adw=' },
    source,
    transaction: null,
    op: 'u',
    ts_ms: 1.7e12,
  }
}

function embedded(): object {
  const cents = { type: 'bytes', name: 'org.apache.kafka.connect.data.Decimal', parameters: { scale: '2' } }
  const special: Record<string, object> = { cents, at: { name: 'io.debezium.time.ZonedTimestamp' } }
  const columns = NAMES.map((field) => ({ type: 'string', optional: false, ...special[field], field }))
  const fields = ['before', 'after', 'source'].map((field) => ({ type: 'struct', fields: columns, field }))
  return { schema: { type: 'struct', fields }, payload: change() }
}

const ExactOrder = Order.extend({ cents: z.transform(asDecimal()), at: z.transform(asInstant()) })
const AVRO_EXACT = {
  cents: { type: 'bytes', logicalType: 'decimal', precision: 11, scale: 2 },
  at: { type: 'long', logicalType: 'timestamp-micros' },
}
const PROTO_EXACT = { cents: 'confluent.type.Decimal', at: 'google.protobuf.Timestamp' }

/** The rows of the table of formats. An exact order has a decimal and an instant. */
export const CASES: Record<string, () => Promise<Case>> = {
  text: () => local(text(), () => plain().customer),
  int64: () => local(int64(), () => randomInt(1e12)),
  json: () => local(json(), plain),
  'json, exact, with Zod': () => local(json(ExactOrder), exact),
  avro: () => registered(avro, 'AVRO', avroSchema({ cents: 'long' }), plain),
  'avro, exact': () => registered(avro, 'AVRO', avroSchema(AVRO_EXACT), exact),
  protobuf: () => registered(protobuf, 'PROTOBUF', protoSchema({ cents: 'int64' }), plain),
  'protobuf, exact': () => registered(protobuf, 'PROTOBUF', protoSchema(PROTO_EXACT), exact),
  jsonSchema: () => registered(jsonSchema, 'JSON', JSON.stringify(z.toJSONSchema(Order)), plain),
  debezium: () => local(debezium(), change),
  'debezium, exact, schema embedded': () => local(debezium(), embedded),
}
