import * as fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { z } from 'zod'
import { Transcriber } from '../../../src/feeds/reader/csv/transcriber.ts'
import { read } from './read.ts'

const schema = z.object({
  text: z.string(),
  count: z.int().optional(),
  price: z.number().nullable(),
  note: z.string().optional(),
  more: z.array(z.string()).optional(),
})
const of = (...parts) => fc.string({ unit: fc.constantFrom(...parts), maxLength: 7 })
const any = of(...'ab é夜,;\t|"\\\n\r\0\x1f\x7f#!', 'long enough')
const number = fc.oneof(of(...'0123456789'), of(...'0159.,-'), of(...'01.,-+e "'), fc.constant('N/A'))
const saved = (cell) =>
  fc
    .tuple(cell, fc.nat(9), fc.constantFrom('', '', '', ' '), fc.constantFrom('', '', '', '', ' ', '\r'))
    .map(([text, way, before, after]) => {
      const isQuoted = way < 4 || (way < 9 && /[,;\t|\n"]/.test(text))
      return before + (isQuoted ? `"${text.replaceAll('"', '""')}"` : text) + after
    })
const row = fc
  .tuple(
    fc.tuple(...[any, number, any, number, any, fc.constantFrom('', '["a","é"]', '[]'), any].map(saved)),
    fc.constantFrom(6, 6, 6, 6, 5, 7),
  )
  .map(([cells, count]) => cells.slice(0, count))

test('rows are the same with the transcriber as by the parser alone', async () => {
  const { write } = Transcriber.prototype
  const counts = { accepted: 0, declined: 0 }
  let isOn = false
  const spy = vi.spyOn(Transcriber.prototype, 'write').mockImplementation(function (...args) {
    if (!isOn) return false
    const isAccepted = write.apply(this, args)
    counts[isAccepted ? 'accepted' : 'declined']++
    return isAccepted
  })
  const marks = fc.constantFrom(',', ';', '\t', '|', ', ', ' ; ', ' ', '-')
  const files = fc.tuple(fc.array(row, { minLength: 20 }), marks, fc.constantFrom('\n', '\r\n', '\r'))
  await fc.assert(
    fc.asyncProperty(files, fc.constantFrom('.', ','), async ([rows, mark, newline], decimal) => {
      const header = ['text', 'count', '', 'price', 'note', 'more']
      const file = [header, ...rows].map((cells) => cells.join(mark)).join(newline)
      const options = { schema, decimal, delimiter: mark.trim() || mark }
      isOn = false
      const expected = await read(file, options).catch(String)
      isOn = true
      expect(await read(file, options).catch(String)).toEqual(expected)
    }),
    { seed: 1, numRuns: 250 },
  )
  spy.mockRestore()
  expect(counts.accepted).toBeGreaterThan(500)
  expect(counts.declined).toBeGreaterThan(500)
})
