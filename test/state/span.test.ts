import { expect, test } from 'vitest'
import { compareSpans, copySpan, equalBytes, hashSpan } from '../../src/state/span.ts'
import { spanOf } from './runs.ts'

const texts = Array.from({ length: 140 }, (_, length) =>
  String.fromCharCode(...Array.from({ length }, (_, i) => (i * 37 + length) % 255)),
)

test('a copy of any length writes its own bytes and no others', () => {
  for (const text of texts) {
    const target = spanOf('.'.repeat(text.length))
    expect(copySpan(spanOf(text), target, 3)).toBe(3 + text.length)
    expect(target.bytes.toString('latin1')).toBe(`<<<${text}>>>`)
  }
})

test('a change to any one byte shows in equality, order and hash', () => {
  for (const text of texts.slice(0, 40)) {
    const span = spanOf(text)
    const against = (other) => [
      equalBytes(span.view, span.start, other.view, other.start, text.length),
      Math.sign(compareSpans(span, other)),
      hashSpan(span, 1) === hashSpan(other, 1),
    ]
    expect(against(spanOf(text))).toEqual([true, 0, true])
    for (let at = 0; at < text.length; at++)
      expect(against(spanOf(`${text.slice(0, at)}\xff${text.slice(at + 1)}`))).toEqual([false, -1, false])
  }
})
