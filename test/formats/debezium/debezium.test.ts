import * as v from 'valibot'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { Halt } from '../../../src/error.ts'
import { asBigInt, asDecimal, asInstant } from '../../../src/formats/conversions.ts'
import { debezium, debeziumKey } from '../../../src/formats/debezium/debezium.ts'
import { Decimal } from '../../../src/formats/decimal.ts'
import { Instant } from '../../../src/formats/instant.ts'
import { jsonSchema } from '../../../src/formats/json-schema/index.ts'
import { printJson } from '../../../src/formats/print-json.ts'
import { protobuf } from '../../../src/formats/protobuf/index.ts'
import { decode } from '../decode.ts'
import { framed } from '../registry/fake-registry.ts'
import { reach, read, registry, write } from '../registry/rig.ts'

const TOAST = '__debezium_unavailable_value'
const DECIMAL = 'org.apache.kafka.connect.data.Decimal'
const event = (op, after, more) => ({ before: null, after, source: { lsn: 7, table: 'orders' }, op, ...more })
const struct = (fields, field) => ({ type: 'struct', fields, field })
const embedded = (column, payload) => ({
  schema: struct([struct([{ ...column, field: 'x' }], 'after')]),
  payload,
})
const change = (format, value) => decode(format, printJson(value))

test.each([
  [{ type: 'bytes', name: DECIMAL, parameters: { scale: '3' } }, 'adw=', new Decimal('27.1')],
  [{ type: 'bytes', name: DECIMAL, parameters: { scale: '2' } }, 19.99, new Decimal('19.99')],
  [
    { type: 'struct', name: 'io.debezium.data.VariableScaleDecimal' },
    { scale: 2, value: '/2o=' },
    new Decimal('-1.5'),
  ],
  [{ name: 'io.debezium.time.ZonedTimestamp' }, '1970-01-01T07:00:00.000001+07:00', new Instant(0, 1)],
  [{ name: 'io.debezium.time.MicroTimestamp' }, 1, '1970-01-01T00:00:00.000001'],
  [{ name: 'io.debezium.time.Timestamp' }, 1, '1970-01-01T00:00:00.001000'],
  [{ type: 'array', items: { name: 'io.debezium.time.Date' } }, [1, null], ['1970-01-02', null]],
  [{ name: 'io.debezium.data.Json' }, '[9007199254740993]', [9007199254740993n]],
  [{ type: 'int32', optional: true, default: 5 }, null, null],
])('the embedded schema %j makes its column exact', (column, x, exact) => {
  const format = debezium()
  const value = embedded(column, event('c', { x }))
  const spellings = [printJson(value), printJson(value), JSON.stringify(value, null, 1)]
  for (const text of spellings) expect(decode(format, text).row).toEqual({ x: exact })
  const key = { schema: struct([{ ...column, field: 'x' }]), payload: { x } }
  expect(change(debeziumKey(), key)).toEqual({ x: exact })
})

test('each record is read by its own schema, and an unknown scale is an error', () => {
  const format = debezium()
  const at = (scale) =>
    embedded({ type: 'bytes', name: DECIMAL, parameters: { scale } }, event('c', { x: 'adw=' }))
  expect(['3', '2', '3'].map((scale) => String(change(format, at(scale)).row.x))).toEqual([
    '27.1',
    '271',
    '27.1',
  ])
  expect(() => change(format, at(undefined))).toThrow(/Column x: .*scale is unknown/)
})

test('with no embedded schema, the validator declares scales and units', () => {
  const Row = z.object({
    total: z.transform(asDecimal({ base64Scale: 2 })),
    at: z.transform(asInstant({ unit: 'us' })),
  })
  expect(change(debezium(Row), event('r', { total: '/2o=', at: 1 }))).toMatchObject({
    row: { total: new Decimal('-1.5'), at: new Instant(0, 1) },
    op: 'read',
    deleted: false,
    position: 7n,
  })
})

const Order = z.object({
  id: z.transform(asBigInt()),
  state: z.enum(['new']),
  note: z.string().default('none'),
})

test('a placeholder is an absent property, even where the schema requires one or has a default', () => {
  const format = debezium(Order)
  expect(change(format, event('u', { id: 1, state: 'new', note: TOAST })).row).toStrictEqual({
    id: 1n,
    state: 'new',
  })
  const update = change(format, event('u', { id: 1, state: TOAST, note: btoa(TOAST) }))
  expect([update.row, update.unavailable]).toStrictEqual([{ id: 1n }, ['state', 'note']])
  expect(() => change(format, event('u', { id: 'x', state: TOAST }))).toThrow('id:')
  expect(() => change(format, event('c', { id: 1, state: 'new', note: TOAST }))).toThrow(
    'REPLICA IDENTITY FULL',
  )
  expect(() => change(debezium(Order.transform((row) => row)), event('u', { id: 1, state: TOAST }))).toThrow(
    'may leave it out',
  )
  expect(change(debezium(undefined, { placeholder: '?' }), event('u', { a: '?', b: TOAST })).row).toEqual({
    b: TOAST,
  })
})

test('a delete gives its key, though its other columns are blank', () => {
  const { row, deleted } = change(
    debezium(Order),
    event('d', null, { before: { id: 1, state: '', note: null } }),
  )
  expect([row, deleted]).toStrictEqual([{ id: 1n }, true])
})

test.each([
  [z.looseObject({ doc: z.string() }), { more: 1 }],
  [z.object({ doc: z.string() }).catchall(z.transform(asBigInt())), { more: 1n }],
  [v.object({ doc: v.string(), more: v.pipe(v.unknown(), v.transform(asBigInt())) }), { more: 1n }],
  [v.looseObject({ doc: v.string() }), { more: 1 }],
  [v.object({ doc: v.string() }), {}],
])('schema %# treats the other columns of a partial row as it does those of a whole one', (schema, row) => {
  const format = debezium(schema)
  expect(change(format, event('u', { doc: 'a', more: 1 })).row).toEqual({ doc: 'a', ...row })
  expect(change(format, event('u', { doc: TOAST, more: 1 })).row).toStrictEqual(row)
  expect(change(format, event('d', null, { before: { doc: null, more: 1 } })).row).toStrictEqual(row)
})

test.each([
  z.object({ doc: z.string() }).overwrite((row) => row),
  v.pipe(
    v.object({ doc: v.string() }),
    v.transform((row) => row),
  ),
])('schema %# transforms the whole row, and is never run in parts', (schema) => {
  expect(() => change(debezium(schema), event('u', { doc: TOAST }))).toThrow('may leave it out')
})

test('a truncate halts, or is a dead letter if asked', () => {
  expect(() => change(debezium(), event('t'))).toThrow(Halt)
  expect(() => change(debezium(), event('t'))).toThrow(/orders was truncated at position 7.*onTruncate/)
  const lenient = () => change(debezium(undefined, { onTruncate: 'dead-letter' }), event('t'))
  expect(lenient).toThrow('No row was removed')
  expect(lenient).not.toThrow(Halt)
})

test('positions are exact, and none is invented', () => {
  const position = (source, options) =>
    change(debezium(undefined, options), event('r', {}, { source })).position
  expect(position({ lsn: 2n ** 53n + 1n })).toBe(2n ** 53n + 1n)
  const connector = 'postgresql'
  expect(position({ connector, lsn: 9 })).toBe(9n - 2n ** 63n)
  expect(position({ connector, lsn: 9 }, { snapshots: 'current' })).toBe(9n)
  expect(position({ connector, snapshot: 'incremental', lsn: null, sequence: '["5","8"]' })).toBe(8n)
  expect(position({ connector: 'oracle', scn: '1' })).toBe(null)
  const binlog = [
    [9, 900, 0],
    [9, 900, 1],
    [9, 901, 0],
    [10, 4, 0],
  ]
  const positions = binlog.map(([file, pos, row]) => position({ file: `bin.${file}`, pos, row }))
  expect(positions.slice(1).map((each, i) => each > positions[i])).toEqual([true, true, true])
})

test.each([
  ['{"id":1}', 'flattens'],
  ['{"op":"d","before":null}', 'replica identity'],
  ['[]', 'not an object'],
  ['{"schema":null,"payload":null}', 'JSON null'],
  ['{"schema":{"type":"struct"},"payload":{"op":}', 'not JSON'],
  ['', 'zero bytes'],
])('%s is refused', (text, message) => {
  expect(() => decode(debezium(), text)).toThrow(message)
})

test("JSON Schema's notes from Connect make columns exact", async () => {
  const x = { oneOf: [{ type: 'null' }, { type: 'integer', title: 'io.debezium.time.Date' }] }
  const after = { oneOf: [{ type: 'null' }, { $ref: '#/definitions/Value' }] }
  const id = registry.add(
    'in',
    { properties: { after }, definitions: { Value: { properties: { x } } } },
    'JSON',
  )
  const format = debezium(undefined, { over: jsonSchema(undefined, reach) })
  expect((await read(format, framed(id, printJson(event('c', { x: 1 }))))).row).toEqual({ x: '1970-01-02' })
})

test('events come over Protobuf', async () => {
  const schema = `syntax = "proto3"; message Envelope { Value before = 1; Value after = 2; Source source = 3; string op = 4;
    message Value { int64 id = 1; bytes raw = 2; } message Source { int64 lsn = 1; string table = 2; } }`
  const over = protobuf(undefined, { ...reach, schema })
  const { row, position } = await read(
    debezium(undefined, { over }),
    await write(over, event('u', { id: 1, raw: Buffer.from(TOAST) })),
  )
  expect([row, position]).toStrictEqual([{ id: 1 }, 7n])
})
