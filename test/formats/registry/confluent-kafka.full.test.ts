import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { avro } from '../../../src/formats/avro/index.ts'
import { Decimal } from '../../../src/formats/decimal.ts'
import { Instant } from '../../../src/formats/instant.ts'
import { int32 } from '../../../src/formats/integers.ts'
import { jsonSchema } from '../../../src/formats/json-schema/index.ts'
import { protobuf } from '../../../src/formats/protobuf/index.ts'
import { run } from '../../support/run.ts'
import { pythonWith } from '../../support/tools.ts'
import { reach, read, registry, write } from './rig.ts'

const FIELDS = {
  id: 'long',
  name: 'string',
  lines: { type: 'array', items: 'long' },
  tags: { type: 'map', values: 'int' },
  total: { type: 'bytes', logicalType: 'decimal', precision: 11, scale: 2 },
  day: { type: 'int', logicalType: 'date' },
  clock: { type: 'long', logicalType: 'time-micros' },
  at: { type: 'long', logicalType: 'timestamp-micros' },
  note: ['null', 'string'],
  kind: { type: 'enum', name: 'Kind', symbols: ['NONE', 'GIFT'] },
  raw: 'bytes',
}
const schemas = {
  avro: JSON.stringify({
    type: 'record',
    name: 'Order',
    fields: Object.entries(FIELDS).map(([name, type]) => ({ name, type })),
  }),
  protobuf: `syntax = "proto3"; import "google/protobuf/timestamp.proto";
    enum Kind { NONE = 0; GIFT = 1; } message First {}
    message Shop { message Order {
      int64 id = 1; string name = 2; repeated sint64 lines = 3; map<string, int32> tags = 4;
      google.protobuf.Timestamp at = 5; optional string note = 6; Kind kind = 7; bytes raw = 8; } }`,
  jsonSchema: '{"title":"Order","type":"object","properties":{"id":{"type":"integer"}}}',
}

// The same values as in peer.py.
const common = {
  id: 2n ** 63n - 1n,
  name: 'Zoë 🙂\0',
  lines: [-(2n ** 63n), 2n ** 53n, 2 ** 53 - 1, -1],
  tags: { a: 1 },
}
const binary = {
  ...common,
  at: new Instant(1709287235123, 897),
  note: null,
  kind: 'GIFT',
  raw: Buffer.of(0, 255),
}
const CASES = [
  [
    'avro',
    avro(undefined, { ...reach, schema: schemas.avro }),
    { ...binary, total: new Decimal('-123456789.01'), day: '2024-02-29', clock: '10:00:35.123897' },
  ],
  ['protobuf', protobuf(undefined, { ...reach, schema: schemas.protobuf, message: 'Shop.Order' }), binary],
  ['jsonSchema', jsonSchema(undefined, { ...reach, schema: schemas.jsonSchema }), common],
  ['int32', int32(), -2],
]

const payloads = {}
let results = {}

beforeAll(async () => {
  const python = await pythonWith(['confluent-kafka[avro,json,protobuf]==2.16.2', 'grpcio-tools'])
  for (const [name, format, value] of CASES)
    payloads[name] = (await write(format, value, name)).toString('hex')
  const input = JSON.stringify({ url: registry.url, schemas, payloads })
  results = JSON.parse(await run(python, ['-B', join(import.meta.dirname, 'peer.py')], { input }))
}, 600_000)

describe.each(CASES)('%s', (name, format, value) => {
  test('Python reads what was written', () => {
    expect(results[name].read).toBe('the same')
  })

  test('what Python wrote is read, and is the same bytes after the id unless it is JSON', async () => {
    expect(await read(format, Buffer.from(results[name].hex, 'hex'))).toEqual(value)
    if (name !== 'jsonSchema') expect(results[name].hex.slice(10)).toBe(payloads[name].slice(10))
  })
})
