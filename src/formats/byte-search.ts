// Tests of four bytes at once, on a little-endian word. Each gives marks: the top bit of the bytes that pass.
// Subtracting from each byte sets that bit in those that were smaller, so only the first mark is certain.

const EACH_BYTE = 0x01010101
/** The marks of all bytes, and so in a word those that are not ASCII. */
export const TOP_BITS: number = 0x80808080 | 0

/** Marks an ASCII byte. */
export function marksOf(word: number, byte: number): number {
  return ((word ^ (byte * EACH_BYTE)) - EACH_BYTE) & ~word & TOP_BITS
}

/** Marks what JSON escapes: quotes, backslashes and control characters. */
export function escapeMarks(word: number): number {
  // Flipping bit 1 moves the quote to just above the control characters, and the space out of their way.
  const quoteOrControl = (word ^ 0x02020202) - 0x21212121
  const backslash = (word ^ 0x5c5c5c5c) - 0x01010101
  return (quoteOrControl | backslash) & ~word & 0x80808080
}

/** The index of the first byte that is marked. */
export function firstMarked(marks: number): number {
  return (31 - Math.clz32(marks & -marks)) >> 3
}
