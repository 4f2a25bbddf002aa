import { isDeepStrictEqual } from 'node:util'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { compileReader } from '../../../src/formats/fast-json/compile-reader.ts'
import { pickReader } from '../../../src/formats/fast-json/pick-reader.ts'
import { scan } from '../../../src/formats/fast-json/scanner.ts'
import { ShapeLearner } from '../../../src/formats/fast-json/shape.ts'
import { parseJson } from '../../../src/formats/parse-json.ts'
import { decode } from '../decode.ts'
import { jsonText, mutation } from '../json-text.ts'

const general = (payload) => decode({ decode: parseJson }, payload)
const read = (reader, payload) =>
  decode({ decode: (bytes, start, end) => scan(reader, bytes, start, end) }, payload)

function wantedOf(value, wanted) {
  if (Array.isArray(value)) return value.map((item) => wantedOf(item, wanted))
  if (wanted === undefined || value === null || Object.getPrototypeOf(value) !== Object.prototype)
    return value
  const kept = Object.entries(value).filter(([name]) => wanted.has(name))
  return Object.fromEntries(kept.map(([name, field]) => [name, wantedOf(field, wanted.get(name))]))
}

/** Says whether a payload is accepted, and fails if it is not JSON or a wanted field is misread. */
function accepts(reader, wanted, payload) {
  const value = read(reader, payload)
  if (value === undefined) return false
  if (!isDeepStrictEqual(wantedOf(value, wanted), wantedOf(general(payload), wanted)))
    expect.fail(`Misread ${Buffer.from(payload).toString('latin1')}`)
  return true
}

const name = fc.constantFrom('a', 'b', 'id', 'customer', '', 'é', '__proto__', '7', '"')
const fields = (inner) => fc.array(fc.tuple(name, inner), { maxLength: 5 }).map((pairs) => new Map(pairs))

test('both readers give the wanted fields of the general path, also after mutation', async () => {
  const counts = { accepted: 0, declined: 0 }
  const anyWanted = fields(fc.option(fields(fc.constant(undefined)), { nil: undefined, freq: 2 }))
  const mutations = fc.array(mutation, { minLength: 20, maxLength: 20 })
  const property = fc.property(jsonText, anyWanted, mutations, (text, wanted, changes) => {
    const learner = new ShapeLearner()
    learner.learn(general(text), wanted)
    const bytes = [...Buffer.from(text)]
    const mutants = changes.map(({ at, remove, insert }) =>
      bytes.toSpliced(at % bytes.length, remove, ...insert),
    )
    for (const reader of [pickReader(wanted), compileReader(learner.shape, wanted)])
      for (const payload of [bytes, ...mutants])
        counts[accepts(reader, wanted, payload) ? 'accepted' : 'declined']++
  })
  await fc.assert(property, { seed: 1, numRuns: 1000 })
  expect(Math.min(counts.accepted, counts.declined)).toBeGreaterThan(5000)
})

const ID = new Map([['id', undefined]])

test('no change to one byte and no cut of what is skipped goes unnoticed', () => {
  const bytes = Buffer.from('{"n":[-1.5,{"é":[]},{}],"id":[1],"o":{"t":true,"s":"é\\n"},"z":"é"}')
  const reader = pickReader(ID)
  for (let at = 0; at < bytes.length; at++) {
    expect(read(reader, bytes)).toEqual({ id: [1] })
    expect(accepts(reader, ID, bytes.subarray(0, at))).toBe(false)
    for (let byte = 0; byte < 256; byte++) accepts(reader, ID, bytes.with(at, byte))
  }
})

test('it leaves escaped names and deep nesting to the general path', () => {
  const deep = `${'['.repeat(300)}${']'.repeat(300)}`
  const payloads = ['{"id":1,"\\u0069d":2}', `{"id":${deep}}`, `{"other":${deep}}`, deep]
  expect(payloads.filter((text) => read(pickReader(ID), text) !== undefined)).toEqual([])
})
