import * as fc from 'fast-check'
import { ByteWriter } from '../../src/state/byte-writer.ts'
import { EntryReader, writeEntry } from '../../src/state/entries.ts'
import { Span } from '../../src/state/span.ts'

// Here bytes are Latin-1 text, which a Map can hold and which sorts as bytes do.

/** The bytes in the middle of a larger buffer, off any alignment. */
export function spanOf(text) {
  return new Span().set(Buffer.from(`<<<${text}>>>`, 'latin1'), 3, 3 + text.length)
}

export function textOf(span) {
  return (
    span && Buffer.from(span.bytes.buffer, span.bytes.byteOffset + span.start, span.length).toString('latin1')
  )
}

export function runOf(pairs) {
  const writer = new ByteWriter(0)
  for (const [key, value] of pairs) writeEntry(writer, spanOf(key), spanOf(value))
  return writer.finish()
}

export function pairsOf(run) {
  const pairs = []
  for (const reader = new EntryReader(run); reader.next(); )
    pairs.push([textOf(reader.key), textOf(reader.value)])
  return pairs
}

export function sorted(pairs) {
  return [...pairs].sort(([a], [b]) => (a < b ? -1 : 1))
}

/** On both sides of each length at which the code takes another path. */
const length = fc.oneof(
  { weight: 30, arbitrary: fc.nat(17) },
  { weight: 10, arbitrary: fc.constantFrom(127, 128, 129, 446, 447, 477, 478, 479, 480, 481) },
  { weight: 1, arbitrary: fc.constantFrom(5000, 100_000) },
)
const byte = fc.constantFrom('\0', '\x01', 'a', '\x7f', '\x80', '\xff')

/** Mostly alike but for a few bytes at one place, so that prefixes and deep ties are common. */
export const bytesText = fc
  .tuple(length, fc.constantFrom('\0', 'abcde'), fc.string({ unit: byte, maxLength: 3 }), fc.nat(9))
  .map(([size, fill, mark, after]) => (mark.padStart(size - after, fill) + fill.repeat(after)).slice(0, size))
