import { describe, expect, expectTypeOf, test } from 'vitest'
import { z } from 'zod'
import { Trouble } from '../../src/error.ts'
import { Decimal, isDecimal } from '../../src/formats/decimal.ts'
import { json } from '../../src/formats/json.ts'
import { nullable } from '../../src/formats/nullable.ts'
import { decode } from './decode.ts'

const failure = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) })

describe('a schema', () => {
  const Order = z.object({
    cents: z.string().transform(Number),
    lines: z.array(z.object({ sku: z.string() })),
  })

  test('gives its output', () => {
    expect(decode(json(Order), '{"cents":"5","lines":[],"extra":1}')).toEqual({ cents: 5, lines: [] })
    expectTypeOf(json(Order).decode).returns.toEqualTypeOf<{ cents: number; lines: { sku: string }[] }>()
  })

  test('names the path and the cause of the first few issues', () => {
    expect(() => decode(json(Order), '{"cents":"5","lines":[{"sku":1},{},{},{},{}]}')).toThrow(
      failure('SCHEMA_MISMATCH', /lines\.0\.sku: .*expected string.*; and 2 more$/),
    )
  })

  test('may give path segments as objects', () => {
    const validate = () => ({ issues: [{ message: 'too low', path: [{ key: 'a' }, { key: 0 }] }] })
    expect(() => decode(json({ '~standard': { version: 1, vendor: 'x', validate } }), '1')).toThrow(
      'a.0: too low',
    )
  })

  test('that is asynchronous is trouble, and its rejection is handled', () => {
    const validate = () => Promise.reject(new Error('late'))
    expect(() => decode(json({ '~standard': { version: 1, vendor: 'x', validate } }), '1')).toThrow(Trouble)
    expect(() => decode(json(z.number().refine(async () => true)), '1')).toThrow(Trouble)
  })

  test('must be a Standard Schema', () => {
    expect(() => json({ type: 'object' })).toThrow(failure('INVALID_SCHEMA', /Standard Schema/))
  })

  test('still applies once the shape is compiled', () => {
    const format = json(Order)
    for (let i = 0; i < 100; i++) decode(format, '{"cents":"5","lines":[]}')
    expect(() => decode(format, '{"cents":5,"lines":[]}')).toThrow(/cents: /)
  })
})

test.each([
  ['', 'INVALID_JSON', /zero bytes/],
  [' null ', 'NULL_PAYLOAD', /nullable/],
  ['\ufeff{}', 'INVALID_JSON', /byte order mark/],
  ['\0\0\0\0\x01{}', 'INVALID_JSON', /schema registry/],
  ['{"a":1', 'INVALID_JSON', /position 6/],
  [Buffer.from('"caf\xe9"', 'latin1'), 'INVALID_UTF8', /UTF-8/],
])('%j is refused', (payload, code, message) => {
  expect(() => decode(json(), payload)).toThrow(failure(code, message))
})

test.each([
  'secret',
  '{"a":secret}',
  `{"a":"${'secret'.repeat(20)}","b":secret,"c":"${'secret'.repeat(20)}"}`,
])('the error for %s does not quote it', (payload) =>
  expect(() => decode(json(), payload)).toThrow(/^The payload is not JSON: Unexpected token 's'\.$/),
)

test('nullable gives null for JSON null only, without asking the schema', () => {
  const format = nullable(json(z.number()))
  expect([format.nullable, json().nullable, format.name]).toEqual([true, false, 'json'])
  expect([decode(format, 'null'), decode(format, '0')]).toEqual([null, 0])
  expect(() => decode(format, '')).toThrow(/zero bytes/)
  expect(() => decode(format, '"1"')).toThrow(/schema/)
})

test('sums of money are exact, and a payload cannot pose as a Decimal', () => {
  const { a } = decode(json(), '{"a":123456789012345678901234567890.01}')
  expect(a.plus(0.1).plus(0.2).toFixed()).toBe('123456789012345678901234567890.31')
  expect([a instanceof Decimal, isDecimal(a)]).toEqual([true, true])
  expect(isDecimal(decode(json(), '{"toStringTag":"[object Decimal]"}'))).toBe(false)
})
