import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { z } from 'zod'
import * as mini from 'zod/mini'
import { json } from '../../src/formats/json.ts'
import { checker } from '../../src/formats/validate.ts'
import { decode } from './decode.ts'

const shape = { a: z.number(), b: z.string().optional() }
const plain = z.object(shape)
const tree = z.object({
  a: z.number(),
  get c() {
    return z.union([tree, z.string(), z.number()]).optional()
  },
})
const hasOne = (value) => Object.keys(value).length === 1
const hasTwo = (value) => Object.keys(value).length === 2

const scalar = fc.constantFrom(1, 2, 'x', 'é\n', null)
const fields = { a: fc.constantFrom(1, 2, 3, 'x'), b: fc.constantFrom('x', 'y', 1) }
const inner = fc.record({ a: scalar, d: scalar })
const object = fc.record(
  { ...fields, c: fc.oneof(scalar, inner, fc.array(inner, { maxLength: 2 })), d: scalar },
  { requiredKeys: ['a'] },
)
const payloads = (await fc.sample(object, { seed: 1, numRuns: 400 })).map((value) => JSON.stringify(value))

function outcome(run) {
  try {
    return { value: run() }
  } catch (error) {
    return { error: (error as Error).message }
  }
}

test.each(
  Object.entries({
    plain,
    strict: plain.strict(),
    loose: z.looseObject(shape),
    catchall: plain.catchall(z.number()),
    'stripped again': z.looseObject(shape).strip(),
    extended: plain.extend({ d: z.unknown().optional() }),
    picked: plain.pick({ a: true }),
    refined: plain.refine(hasTwo),
    'refined despite issues': plain.refine(hasTwo, { when: () => true }),
    overwritten: plain.overwrite((value) => ({ ...value, b: Object.keys(value).join() })),
    preprocessed: z.preprocess((value) => ({ a: Object.keys(value as object).length }), plain),
    piped: z.looseObject(shape).pipe(z.strictObject(shape) as never),
    transformed: plain.transform((value) => Object.keys(value)),
    caught: plain.catch(({ value }) => ({ a: Object.keys(value as object).length })),
    defaults: z.object({ b: z.string().default('none'), d: z.number().catch(0) }),
    'loose within': z.object({ c: z.looseObject({ a: z.unknown() }) }),
    recursive: tree,
    intersection: plain.and(z.object({ d: z.number() })),
    union: z.union([z.object({ d: z.string() }), plain]),
    'plain within': z.object({ c: z.object({ a: z.unknown() }).refine(hasOne).nullable().default({ a: 0 }) }),
    'caught within': z.object({ c: plain.catch(({ value }) => ({ a: Object.keys(value ?? {}).length })) }),
    items: z.object({ c: z.array(z.object({ d: z.unknown() }).transform(Object.keys)).readonly() }),
    'refined union': z.union([z.object({ d: z.string() }), plain]).refine(hasTwo, { when: () => true }),
    'refined items': z.object({
      c: z
        .array(plain)
        .refine((c) => JSON.stringify(c)?.includes('d') !== true, { when: () => true })
        .optional(),
    }),
    'refined within': z.object({
      c: plain.refine((c) => JSON.stringify(c)?.includes('d') !== true, { when: () => true }).optional(),
    }),
    'union within': z.union([
      z.object({ c: z.object({ a: z.string() }) }),
      z.object({ c: z.array(z.object({ d: z.unknown() })) }),
      z.object({ c: z.object({ d: z.number() }) }),
    ]),
    'union with a loose one': z.union([z.object({ c: plain }), z.object({ c: z.looseObject({}) })]),
    discriminated: z.discriminatedUnion('a', [
      z.object({ a: z.literal(1), b: z.unknown() }),
      z.object({ a: z.literal(2), d: z.unknown() }),
    ]),
    compiled: z.compile(z.object({ ...shape, c: z.object({ a: z.unknown() }).optional() })),
    mini: mini.object({ a: mini.number() }),
    'mini strict': mini.strictObject({ a: mini.number(), b: mini.string() }),
    'mini loose': mini.looseObject({ a: mini.number() }),
  }),
)('a Zod schema (%s) gives what it gives on the whole JSON', (_, schema) => {
  const format = json(schema)
  const expected = payloads.map((text) => outcome(() => checker(schema, 'json')(JSON.parse(text))))
  expect(expected.some((each) => 'value' in each)).toBe(true)
  expect(payloads.map((text) => outcome(() => decode(format, text)))).toStrictEqual(expected)
})

test.each(['"\\x"', '"\t"', '"\xff"', '"open', '01', 'tru', '{"a":}', '[1,]', '[1}', '{"\xff":1}', '{1:1}'])(
  'a field that nothing reads may not be %j',
  (bad) => {
    const format = json(plain)
    for (let i = 0; i < 100; i++) decode(format, '{"a":1,"c":"x"}')
    expect(() => decode(format, Buffer.from(`{"a":1,"c":${bad}}`, 'latin1'))).toThrow(
      /not JSON|not valid UTF-8/,
    )
  },
)

test('a getter in the shape may name a schema that is declared after the format', () => {
  const format = json(
    z.object({
      get a() {
        return later
      },
    }),
  )
  const later = z.number()
  expect(decode(format, '{"a":1}')).toEqual({ a: 1 })
})
