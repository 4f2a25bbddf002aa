// A buffered row is an entry, ready to be copied into the arrays that a statement takes.
//   key:   each key column's element, the last without its length, so that keys sort much as an index does
//   value: flags (uint8) | an element for each of the layout's other columns, as far as the layout went then
// In a table with versions, the version is the first of those columns, and a delete may have it too.
// An element is its length (int32 BE) and its bytes in Postgres's binary format.
import { ByteWriter } from '../../state/byte-writer.ts'
import { Span } from '../../state/span.ts'

/** The length of an element that the row leaves out. */
export const ABSENT = -2

/** Flags. A row with both deletes first, so that the columns that it leaves out take their defaults. */
export const WRITES = 1
export const DELETES = 2
/** It names every column that the layout had then. */
export const WHOLE = 4

export function flagsOf(value: Span): number {
  return value.view.getUint8(value.start)
}

/** Where the element that starts at `at` ends. */
export function elementEnd({ view }: Span, at: number): number {
  return at + 4 + Math.max(0, view.getInt32(at))
}

/** Whether `later` has every column that `earlier` has, and so leaves nothing of it. */
export function covers(later: Span, earlier: Span): boolean {
  let after = later.start + 1
  for (let before = earlier.start + 1; before < earlier.end; before = elementEnd(earlier, before)) {
    const isAbsent = after === later.end || later.view.getInt32(after) === ABSENT
    if (isAbsent && earlier.view.getInt32(before) !== ABSENT) return false
    if (after < later.end) after = elementEnd(later, after)
  }
  return true
}

// Two, since the result of one merge may be an input of the next.
const outputs = [new ByteWriter(256), new ByteWriter(256)] as const
const merged = new Span()
const element = new Span()

/** One value with the effect of writing these two values of a key in turn. */
export function mergeRows(earlier: Span, later: Span): Span {
  if (flagsOf(later) & DELETES) return merged.within(later, later.start, later.end)
  const output = earlier.bytes === outputs[0].bytes ? outputs[1] : outputs[0]
  output.bytes[0] = (flagsOf(earlier) & DELETES) | WRITES
  output.length = 1
  let before = earlier.start + 1
  let after = later.start + 1
  while (before < earlier.end || after < later.end) {
    const beforeEnd = before < earlier.end ? elementEnd(earlier, before) : before
    const afterEnd = after < later.end ? elementEnd(later, after) : after
    const keepsEarlier = afterEnd === after || (later.view.getInt32(after) === ABSENT && beforeEnd > before)
    output.append(
      keepsEarlier ? element.within(earlier, before, beforeEnd) : element.within(later, after, afterEnd),
    )
    before = beforeEnd
    after = afterEnd
  }
  return merged.within(output, 0, output.length)
}
