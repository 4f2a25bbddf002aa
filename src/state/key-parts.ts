// The parts of a composite store key. Each keeps its order and shows where it ends, so they are simply joined.
import { MillraceError } from '../error.ts'

export { keyPart } from './key.ts'
export { keyOf, readKeyPart } from './key-of.ts'

export const TIME_PART_LENGTH = 8

/** Half of a time part: four characters of seven bits. */
const HALF = 2 ** 28
const BEYOND_SAFE = 2 ** 53

/** Whole milliseconds. A time beyond the safe integers, such as `Infinity`, sorts outside all of them. */
export function timePart(ms: number): string {
  const time = Math.max(-BEYOND_SAFE, Math.min(ms, BEYOND_SAFE))
  if (!Number.isInteger(time))
    throw new MillraceError('TIME_INVALID', `a time must be whole epoch milliseconds, and this one is ${ms}`)
  const halves = Math.floor(time / HALF)
  const high = halves + HALF / 2
  const low = time - halves * HALF
  // biome-ignore format: one row for each half
  return String.fromCharCode(
    high >> 21, (high >> 14) & 0x7f, (high >> 7) & 0x7f, high & 0x7f,
    low >> 21, (low >> 14) & 0x7f, (low >> 7) & 0x7f, low & 0x7f,
  )
}

export function readTimePart(text: string, at: number): number {
  return (readHalf(text, at) - HALF / 2) * HALF + readHalf(text, at + TIME_PART_LENGTH / 2)
}

function readHalf(text: string, at: number): number {
  let half = 0
  for (let i = 0; i < TIME_PART_LENGTH / 2; i++) half = (half << 7) | text.charCodeAt(at + i)
  return half
}

/** The end of the range of all keys that start with `prefix`. Undefined if that has no end, as for `''`. */
export function afterPrefix(prefix: string): string | undefined {
  let last = prefix.length - 1
  while (prefix.charCodeAt(last) === 0xffff) last--
  return last < 0 ? undefined : prefix.slice(0, last) + String.fromCharCode(prefix.charCodeAt(last) + 1)
}
