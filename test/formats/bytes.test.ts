import { expect, test } from 'vitest'
import { bytes } from '../../src/formats/bytes.ts'

test('the result is a copy', () => {
  const source = Buffer.from([1, 0xff, 0, 4])
  const value = bytes().decode(source, 1, 3)
  source.fill(9)
  expect(value).toEqual(Buffer.from([0xff, 0]))
})
