import { expect, test } from 'vitest'
import { z } from 'zod'
import { Trouble } from '../../src/error.ts'
import { asBigInt, asDecimal, asInstant } from '../../src/formats/conversions.ts'
import { json } from '../../src/formats/json.ts'
import { decode } from './decode.ts'

const read = (conversion, text) => decode(json(z.object({ x: z.transform(conversion) })), `{"x":${text}}`).x

test.each([
  [asDecimal(), '19.99', '19.99'],
  [asDecimal(), '"19.99"', '19.99'],
  [asDecimal(), '0.10000000000000001', '0.10000000000000001'],
  [asDecimal(), '9007199254740993', '9007199254740993'],
  [asDecimal(), '{"scale":2,"value":"/2o="}', '-1.5'],
  [asDecimal({ base64Scale: 3 }), '"adw="', '27.1'],
  [asBigInt(), '"9007199254740993"', '9007199254740993'],
  [asBigInt(), '1e23', '100000000000000000000000'],
  [asInstant({ unit: 'ms' }), '1709287235123', '2024-03-01T10:00:35.123000Z'],
  [asInstant({ unit: 'us' }), '1709287235123897', '2024-03-01T10:00:35.123897Z'],
  [asInstant({ unit: 'ns' }), '1709287235123897000', '2024-03-01T10:00:35.123897Z'],
  [asInstant({ unit: 's' }), '1709287235.123897', '2024-03-01T10:00:35.123897Z'],
  [asInstant({ unit: 's' }), '"-0.000001"', '1969-12-31T23:59:59.999999Z'],
  [asInstant({ zone: 'Asia/Bangkok' }), '"2024-03-01 17:00:35.123897"', '2024-03-01T10:00:35.123897Z'],
])('conversion %# reads exactly', (conversion, text, value) => {
  expect(String(read(conversion, text))).toBe(value)
})

test.each([
  [asDecimal(), '"adw="', 'declare base64Scale'],
  [asDecimal(), '"0x10"', 'not a number'],
  [asDecimal(), '{"value":"adw="}', 'scale is unknown'],
  [asDecimal({ base64Scale: 2 }), '"19.99"', 'not bytes in base64'],
  [asBigInt(), '1.5', 'not a whole number'],
  [asBigInt(), '""', 'not a whole number'],
  [asInstant(), '1709287235123', 'declare its unit'],
  [asInstant({ unit: 'ns' }), '1709287235123897001', 'finer than a microsecond'],
  [asInstant(), 'null', 'neither text nor a number'],
])('conversion %# guesses nothing, and names the field', (conversion, text, cause) => {
  expect(() => read(conversion, text)).toThrow(new RegExp(`schema: x: .*${cause}`))
})

test('a converted field may be nullable or optional, and bytes need a scale', () => {
  const Row = z.object({ a: z.transform(asBigInt()).nullable(), b: z.transform(asBigInt()).optional() })
  expect(decode(json(Row), '{"a":null}')).toEqual({ a: null })
  expect(String(asDecimal({ base64Scale: 2 })(Buffer.of(0xff, 0x6a)))).toBe('-1.5')
  expect(() => asDecimal()(Buffer.of(1))).toThrow('scale is unknown')
})

test('options are checked at once, and a plain call throws', () => {
  expect(() => asInstant({ unit: 'micros' })).toThrow("'us'")
  expect(() => asInstant({ zone: 'Berlin' })).toThrow('no time zone')
  expect(() => asBigInt()('x')).toThrow('not a whole number')
})

test("a transform that throws is the record's fault, and an asynchronous one is not", () => {
  expect(() => read((value) => BigInt(value), '"x"')).toThrow(SyntaxError)
  expect(() => read(async (value) => value, '1')).toThrow(Trouble)
})
