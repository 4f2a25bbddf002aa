import type { Span } from './span.ts'

const SEED = 0x9747b28c
const MULTIPLIER = 0x5bd1e995

/** The partition in which the Java client puts a key. The JavaScript client's default differs from it. */
export function partitionOf(key: Span, partitions: number): number {
  return (murmur2(key) & 0x7fffffff) % partitions
}

// The client exports this hash too, but computes it in BigInts that grow with the key.
function murmur2({ view, start, end }: Span): number {
  let hash = SEED ^ (end - start)
  let at = start
  for (; at + 4 <= end; at += 4) {
    const word = Math.imul(view.getInt32(at, true), MULTIPLIER)
    hash = Math.imul(hash, MULTIPLIER) ^ Math.imul(word ^ (word >>> 24), MULTIPLIER)
  }
  if (at < end) {
    for (let shift = 0; at < end; shift += 8) hash ^= view.getUint8(at++) << shift
    hash = Math.imul(hash, MULTIPLIER)
  }
  hash = Math.imul(hash ^ (hash >>> 13), MULTIPLIER)
  return hash ^ (hash >>> 15)
}
