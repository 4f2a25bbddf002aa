import * as fc from 'fast-check'

const digits = (maxLength) =>
  fc.string({ unit: fc.constantFrom(...'0123456789'), minLength: 1, maxLength, size: 'max' })

/** The text of a JSON number, often near the limits of a double. */
export const numberText = fc.oneof(
  fc.integer().map(String),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  fc.bigInt(-3n, 3n).chain((step) => fc.constantFrom(`${2n ** 53n + step}`, `-${2n ** 53n + step}`)),
  fc
    .tuple(
      fc.constantFrom('', '-'),
      digits(20).map((text) => String(BigInt(text))),
      fc.option(
        digits(20).map((text) => `.${text}`),
        { freq: 3, nil: '' },
      ),
      fc.oneof(
        fc.constant(''),
        fc.tuple(fc.constantFrom('e', 'E', 'e+', 'e-', 'E-'), fc.nat(420)).map((parts) => parts.join('')),
      ),
    )
    .map((parts) => parts.join('')),
)

const stringText = fc.oneof(
  fc.string({ maxLength: 40, size: 'max' }).map((text) => JSON.stringify(text)),
  fc.string({ unit: 'binary', maxLength: 6 }).map((text) => JSON.stringify(text)),
  fc.constantFrom(
    '"\\u00e9\\/"',
    '"\\ud83d"',
    '"\ufffd"',
    '"\ufeff"',
    '"\\\\"',
    '" 12345678901234567890 1e999,"',
  ),
)

const name = fc.constantFrom(
  'a',
  'b',
  'id',
  'idx',
  'customer',
  '',
  'é',
  '__proto__',
  '7',
  '"',
  '}; throw 1; `',
)
const space = fc.constantFrom('', '', '', ' ', '\r\n\t ')
const spaced = (text) => fc.tuple(space, text, space).map((parts) => parts.join(''))

/** JSON text with any spacing, repeated names and awkward numbers. */
export const jsonText = fc.letrec((tie) => ({
  value: spaced(
    fc.oneof(
      { maxDepth: 3 },
      numberText,
      stringText,
      fc.constantFrom('true', 'false', 'null'),
      tie('array'),
      tie('object'),
    ),
  ),
  array: fc
    .tuple(space, fc.array(tie('value'), { maxLength: 3 }))
    .map(([gap, items]) => `[${gap}${items.join(',')}]`),
  field: fc
    .tuple(spaced(name.map((text) => JSON.stringify(text))), tie('value'))
    .map((parts) => parts.join(':')),
  object: fc
    .tuple(space, fc.array(tie('field'), { maxLength: 4 }))
    .map(([gap, fields]) => `{${gap}${fields.join(',')}}`),
})).object

/** A small change to some bytes, often to their punctuation. */
export const mutation = fc.record({
  at: fc.nat(10_000),
  remove: fc.nat(2),
  insert: fc.array(fc.oneof(fc.constantFrom(...Buffer.from('"\\,:{}[]-+.0e \0')), fc.nat(255)), {
    maxLength: 2,
  }),
})
