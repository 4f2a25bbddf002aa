import { ENTRY_HEADER_BYTES } from './entries.ts'

/** Up to this many entries, comparing them is faster than counting. */
const FEW = 6
/** A digit is a key's byte plus one, or 0 past the key's end. */
const DIGITS = 257
/** Longer than any key, and still a small integer. */
const NO_LIMIT = 2 ** 30 - 1

/**
 * Sorts the positions of entries by their keys, which all differ. It is a radix sort from the first byte on,
 * several times as fast as the built-in sort with a comparator.
 */
export function sortEntries(view: DataView, positions: Uint32Array): void {
  const digits = new Uint16Array(positions.length)
  const before = new Uint32Array(positions.length)
  const ends = new Uint32Array(DIGITS)
  // Ranges whose keys agree up to a depth, as triples of start, end and that depth.
  const ranges = [0, positions.length, 0]
  while (ranges.length > 0) {
    const known = ranges.pop()!
    const end = ranges.pop()!
    const start = ranges.pop()!
    if (end - start <= FEW) {
      sortFew(view, positions, start, end, known)
      continue
    }
    let depth = NO_LIMIT
    for (let i = start + 1; i < end && depth > known; i++) {
      depth = firstDifference(view, positions[start]!, positions[i]!, known, depth)
    }
    let lowest = DIGITS
    let highest = 0
    for (let i = start; i < end; i++) {
      const digit = digitOf(view, positions[i]!, depth)
      before[i] = positions[i]!
      digits[i] = digit
      ends[digit]!++
      lowest = Math.min(lowest, digit)
      highest = Math.max(highest, digit)
    }
    for (let digit = lowest, at = start; digit <= highest; digit++) {
      const count = ends[digit]!
      if (count > 1) ranges.push(at, at + count, depth + 1)
      at += count
      ends[digit] = at
    }
    for (let i = start; i < end; i++) positions[--ends[digits[i]!]!] = before[i]!
    for (let digit = lowest; digit <= highest; digit++) ends[digit] = 0
  }
}

function sortFew(view: DataView, positions: Uint32Array, start: number, end: number, known: number): void {
  for (let i = start + 1; i < end; i++) {
    const position = positions[i]!
    let at = i
    for (; at > start; at--) {
      const other = positions[at - 1]!
      const depth = firstDifference(view, other, position, known, NO_LIMIT)
      if (digitOf(view, other, depth) < digitOf(view, position, depth)) break
      positions[at] = other
    }
    positions[at] = position
  }
}

/** Where two keys that agree before `from` first differ, or `limit` if that comes first. */
function firstDifference(view: DataView, a: number, b: number, from: number, limit: number): number {
  const shared = Math.min(view.getInt32(a, true), view.getInt32(b, true), limit)
  const first = a + ENTRY_HEADER_BYTES
  const second = b + ENTRY_HEADER_BYTES
  let depth = from
  while (depth + 4 <= shared && view.getInt32(first + depth) === view.getInt32(second + depth)) depth += 4
  while (depth < shared && view.getUint8(first + depth) === view.getUint8(second + depth)) depth++
  return depth
}

function digitOf(view: DataView, position: number, depth: number): number {
  return depth < view.getInt32(position, true) ? view.getUint8(position + ENTRY_HEADER_BYTES + depth) + 1 : 0
}
