import { expect, test, vi } from 'vitest'
import { Halt, MillraceError, messageOf, Trouble } from '../src/error.ts'

test('an error from another copy of the package keeps its class', async () => {
  vi.resetModules()
  const other = await import('../src/error.ts')
  expect(other.Trouble).not.toBe(Trouble)
  const error = new other.Trouble('CODE', 'text')
  expect([MillraceError, Trouble, Halt].map((type) => error instanceof type)).toEqual([true, true, false])
})

test('a class that only shares the name is not taken for one of ours', () => {
  const theirs = new (class Halt extends Error {})()
  for (const value of [theirs, null, 'Halt', { name: 'Halt' }]) expect(value instanceof Halt).toBe(false)
})

test.each([
  [new Error('plain'), 'plain'],
  [new RangeError(), 'RangeError'],
  [Object.assign(new Error(), { message: { status: 4 } }), '{ status: 4 }'],
  ['text', 'text'],
  [{ status: 4 }, '{ status: 4 }'],
  [Object.create(null), '[Object: null prototype] {}'],
  [undefined, 'undefined'],
])('whatever is thrown has a text: %#', (thrown, text) => {
  expect(messageOf(thrown)).toBe(text)
})
