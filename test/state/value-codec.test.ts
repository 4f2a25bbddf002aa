import { deepStrictEqual } from 'node:assert'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Decimal } from '../../src/formats/decimal.ts'
import { Instant } from '../../src/formats/instant.ts'
import { ValueCodec } from '../../src/state/value-codec.ts'
import { spanOf, textOf } from './runs.ts'

/** Reads each value back, with the codec that wrote it and with a fresh one, from bytes that are then overwritten. */
function expectKept(values) {
  const codec = new ValueCodec()
  const stored = values.map((value) => textOf(codec.encode(value)))
  for (const reader of [codec, new ValueCodec()]) {
    const read = stored.map(spanOf).map((span) => {
      const value = reader.decode(span)
      span.bytes.fill(0)
      return value
    })
    deepStrictEqual(read, values)
  }
}

const NAMES = [
  'a',
  'b',
  '',
  '0',
  '7',
  '-1',
  '01',
  '1e3',
  'é',
  'a b',
  '"',
  'length',
  'constructor',
  'toString',
  'toJSON',
  'hasOwnProperty',
  '__proto_',
  '__keys__',
]
const name = fc.constantFrom(...NAMES)
const number = fc.oneof(fc.double(), fc.integer(), fc.maxSafeInteger()).map((value) => value + 0)
const totals = fc.dictionary(name, number, { maxKeys: 3, noNullPrototype: true })
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(
      number,
      fc.constantFrom(null, undefined, true, false),
      fc.string({ unit: 'binary', maxLength: 90, size: 'max' }),
      fc.bigInt(),
      fc.date({ noInvalidDate: true }),
      fc.uint8Array(),
      fc.uint8Array().map((bytes) => Buffer.from(bytes)),
      number.map((each) => new Decimal(each)),
      fc
        .tuple(fc.date({ noInvalidDate: true }), fc.nat(999))
        .map(([date, micros]) => new Instant(+date, micros)),
    ),
    totals,
    fc.array(tie('value'), { maxLength: 4 }),
    fc.array(tie('value'), { maxLength: 3 }).map((items) => new Set(items)),
    fc.array(fc.tuple(tie('value'), tie('value')), { maxLength: 3 }).map((pairs) => new Map(pairs)),
    fc.dictionary(name, tie('value'), { maxKeys: 4, noNullPrototype: true }),
  ),
}))

test('any storable values come back equal', async () => {
  await fc.assert(fc.property(fc.array(value, { maxLength: 5 }), expectKept), { seed: 1, numRuns: 500 })
})

test('totals come back equal, whichever layout came before', async () => {
  const property = fc.property(fc.array(totals, { maxLength: 4 }), (all) =>
    expectKept([...all, ...all, ...all]),
  )
  await fc.assert(property, { seed: 2, numRuns: 300 })
  expectKept([{ a: 1 }, { a: 2 }, ...Array.from({ length: 1100 }, (_, b) => ({ b })), { a: 3 }])
})

const wide = (count) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`n${i}`, i]))
const nested = (depth) => (depth === 0 ? 1 : [nested(depth - 1)])
const powers = [31n, 32n, 53n, 63n, 64n, 127n, 128n, 1023n, 1024n, 5000n].map((bits) => 2n ** bits)

test.each(
  Object.entries({
    'bigints at the edges of each size': powers.flatMap((n) => [n - 1n, n, n + 1n, 1n - n, -n, -n - 1n]),
    'dates at the edges of each size': [0, -1, 1, 2 ** 32 * 1000, 2 ** 34 * 1000, 8.64e15, -8.64e15].map(
      (ms) => new Date(ms),
    ),
    'text that starts with a byte order mark': [1, 20, 70, 300].map((size) => '\ufeff'.padEnd(size, 'a')),
    'long text and bytes': ['é'.repeat(100_000), Buffer.alloc(100_000, 1), new Uint8Array(100_000).fill(2)],
    'objects at the edge of a layout': [wide(64), wide(65)],
    'objects of many shapes': Array.from({ length: 600 }, (_, i) => ({ [`n${i % 300}`]: { [`m${i}`]: i } })),
    'deep nesting': [nested(97)],
  }),
)('%s come back equal, as maps and as records', (_, values) => {
  expectKept([...values, values, new Map([[1, values]])])
})

test('objects on both sides of the limit of a map come back equal', () => {
  expectKept([wide(0xffff), wide(0x10000)])
})

test('an invalid date stays invalid, -0 becomes 0, and a getter becomes its value', () => {
  const codec = new ValueCodec()
  const copy = (value) => codec.decode(codec.encode(value))
  for (const value of [
    { a: -0 },
    { a: -0 },
    {
      get a() {
        return 0
      },
    },
  ])
    deepStrictEqual(copy(value), { a: 0 })
  expect(copy(new Date(Number.NaN))).toEqual(new Date(Number.NaN))
})

const cycle: unknown[] = []
cycle.push(cycle)

test.each(
  Object.entries({
    'a function': () => 1,
    'a symbol': Symbol('a'),
    'half of a surrogate pair': '\ud800',
    'such a half in a name': { '\ud800': 1 },
    'a property named __proto__': JSON.parse('{"__proto__":1}'),
    'an instance of a class': new (class Total {
      a = 1
    })(),
    'a subclass of Array': new (class List extends Array {})(),
    'a subclass of Map': new (class Index extends Map {})(),
    'a subclass of Date': new (class Day extends Date {})(),
    'a typed array of numbers': new Float64Array(1),
    'a boxed number': Object(1),
    'an error': new Error('a'),
    'a cycle': cycle,
    'deeper nesting': nested(101),
    'an inherited property': Object.create({ a: 1 }),
    'an object with no prototype': Object.assign(Object.create(null), { a: 1 }),
    'a subclass of Uint8Array': new (class Bits extends Uint8Array {})(1),
  }),
)('%s is refused, wherever it is', (_, value) => {
  const codec = new ValueCodec()
  codec.encode({ a: 1 })
  for (const whole of [
    value,
    { a: value },
    [value],
    new Set([value]),
    new Map([[value, 1]]),
    new Map([[1, value]]),
  ])
    expect(() => codec.encode(whole)).toThrow(expect.objectContaining({ code: 'STATE_UNSTORABLE' }))
})

test('a value of a later version halts', () => {
  expect(() => new ValueCodec().decode(spanOf('\x08\x01'))).toThrow(
    expect.objectContaining({ code: 'STATE_TOO_NEW' }),
  )
})
