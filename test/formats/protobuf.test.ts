import { expect, test } from 'vitest'
import { Decimal } from '../../src/formats/decimal.ts'
import { Instant } from '../../src/formats/instant.ts'
import { protobuf } from '../../src/formats/protobuf/index.ts'
import { framed } from './registry/fake-registry.ts'
import { reach, read, registry, write } from './registry/rig.ts'

const IMPORTS = [
  'google/protobuf/timestamp',
  'google/protobuf/wrappers',
  'google/type/date',
  'google/type/timeofday',
  'confluent/type/decimal',
  'confluent/meta',
]
const file = (fields, syntax = 'proto3') =>
  `syntax = "${syntax}"; package shop; ${IMPORTS.map((name) => `import "${name}.proto";`).join('')}
  message M { ${fields} } enum Kind { NONE = 0; GIFT = 1; }`
const formatOf = (schema, more) => protobuf(undefined, { ...reach, schema, ...more })
const readAs = (schema, hex) =>
  read(protobuf(undefined, reach), framed(registry.add('in', schema, 'PROTOBUF'), Buffer.from(hex, 'hex')))

test.each([
  ['int64', -(2n ** 63n), '0880808080808080808001'],
  ['uint64', 2n ** 64n - 1n, '08ffffffffffffffffff01'],
  ['sint64', -(2 ** 53 - 1), '08fdffffffffffff1f'],
  ['fixed64', 2n ** 53n + 1n, '090100000000002000'],
  ['int64', 0, ''],
  ['bytes', Buffer.alloc(0), ''],
  ['string', '', ''],
  ['optional int32', null, ''],
  ['optional int32', 0, '0800'],
  ['Kind', 'NONE', ''],
  ['Kind', 'GIFT', '0801'],
  ['Kind', 7, '0807'],
  ['repeated int32', [], ''],
  ['repeated int32', [1, 2], '0a020102'],
  ['map<int64, string>', { 12345678: 'a' }, '0a0808cec2f105120161'],
  ['map<string, int32>', JSON.parse('{"__proto__":0}'), '0a0b0a095f5f70726f746f5f5f'],
  ['M', { x: null }, '0a00'],
  ['google.protobuf.Timestamp', new Instant(1000, 1), '0a05080110e807'],
  ['google.protobuf.Int64Value', 0, '0a00'],
  ['google.type.Date', '2024-03-01', '0a0708e80f10031801'],
  ['google.type.TimeOfDay', '01:02:03.000001', '0a0908011002180320e807'],
  ['confluent.type.Decimal', new Decimal('-1.5'), '0a070a01f110021801'],
])('%s has exact bytes (%#)', async (type, x, hex) => {
  const schema = file(`${type} x = 1 [(confluent.field_meta) = { params: [{ key: "a", value: "b" }] }];`)
  expect((await write(formatOf(schema), { x })).subarray(5).toString('hex')).toBe(`00${hex}`)
  expect(await readAs(schema, `00${hex}`)).toEqual({ x })
})

test('a nested message is named by its path, and imports in its package do not count', async () => {
  registry.add('cents', 'syntax = "proto3"; package shop; message Cents { int32 n = 1; }', 'PROTOBUF')
  const format = formatOf(
    `syntax = "proto3"; package shop; import "cents.proto"; enum E { Z = 0; } message A {}
    message B { message X {} message Line { Cents unit_price = 1; } }`,
    { message: 'B.Line', references: [{ name: 'cents.proto', subject: 'cents', version: 1 }] },
  )
  const bytes = await write(format, { unit_price: { n: 1 } })
  expect(bytes.subarray(5).toString('hex')).toBe('0402020a020801')
  expect(await read(format, bytes)).toEqual({ unit_price: { n: 1 } })
})

test('a map that is spelled as entries is a map', async () => {
  const fields =
    'repeated XEntry x = 1; message XEntry { option map_entry = true; string key = 1; int32 value = 2; }'
  expect(await readAs(file(fields), '000a050a01611001')).toEqual({ x: { a: 1 } })
})

test('fields may have the names of built-in properties', async () => {
  const format = formatOf(
    file('int32 constructor = 1; repeated int32 toString = 2; M valueOf = 3; string toJSON = 4;'),
  )
  const value = {
    constructor: 1,
    toString: [2],
    valueOf: { constructor: 0, toString: [], valueOf: null, toJSON: '' },
    toJSON: 'a',
  }
  expect(await read(format, await write(format, value))).toEqual(value)
})

const circular = {}
circular.x = circular

test.each([
  ['int32 x = 1;', { x: 2 ** 31 }, 'at x: it does not fit'],
  ['uint64 x = 1;', { x: -1 }, 'unsigned'],
  ['int32 x = 1;', { x: null }, 'cannot hold null'],
  ['int32 x = 1;', { y: 1 }, 'at y: the schema has no such field'],
  ['Kind x = 1;', { x: 'OTHER' }, 'enum'],
  ['oneof o { int32 x = 1; int32 y = 2; }', { x: 1, y: 2 }, 'another field of o'],
  ['M x = 1;', circular, 'circular'],
])('%s refuses a value that it would change (%#)', async (fields, value, message) => {
  await expect(write(formatOf(file(fields)), value)).rejects.toThrow(message)
})

const wide = Array.from({ length: 1000 }, (_, i) => `int32 f${i} = ${i + 2};`).join('')

test.each([
  [file('optional string x = 1;', 'proto2'), '000a01ff', 'INVALID_UTF8'],
  [file('string x = 1;'), '000a0361', 'INVALID_PROTOBUF'],
  [file('bytes x = 1;'), '000a0361', 'INVALID_PROTOBUF'],
  [file('int32 x = 1;'), '0008', 'INVALID_PROTOBUF'],
  [file(''), '0202', 'INVALID_PROTOBUF'],
  [file(''), '', 'INVALID_PROTOBUF'],
  [file('google.protobuf.Timestamp x = 1;'), '000a021001', 'INVALID_TIME'],
  [file(`repeated M x = 1; ${wide}`), `00${'0a00'.repeat(1000)}`, 'PAYLOAD_LIMIT'],
  [file('Missing x = 1;'), '00', 'SCHEMA_UNUSABLE'],
  [file('int32 __proto__ = 1;'), '00', 'SCHEMA_UNUSABLE'],
  [file(`${'message N {'.repeat(500)}${'}'.repeat(500)}`), '00', 'SCHEMA_UNUSABLE'],
])('bad input %# is refused', async (schema, hex, code) => {
  await expect(readAs(schema, hex)).rejects.toMatchObject({ code })
})
