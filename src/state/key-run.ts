import { type Disk, SORTED_KEY_BYTES, sortedPart } from './disk.ts'
import { keyBytes, storeStart, textOfBytes } from './key.ts'
import { isBefore, type KeyRange } from './key-ranges.ts'
import { Span } from './span.ts'

/** A range, and all the keys that a disk has in it, in no order. */
export interface KeyRun extends KeyRange {
  keys: string[]
}

/** A run that has `from` in its range. It ends after about `count` keys, or with the first that is past `to`. */
export function runFrom(disk: Disk, store: number, { from, to }: KeyRange, count: number): KeyRun {
  const isEnough = ({ keys, highest }: Walked): boolean =>
    highest >= from && (keys.length >= count || !isBefore(highest, to))
  const start = boundOf(store, from)
  const { keys, lowest, highest, isCut } = walk(disk, start, storeStart(store + 1), false, isEnough)
  return {
    keys,
    from: keys.length > 0 && lowest < from ? lowest : from,
    to: isCut ? `${highest}\0` : undefined,
  }
}

/** The same backwards: its range has the keys just before `to`. */
export function runBefore(disk: Disk, store: number, { from, to }: KeyRange, count: number): KeyRun {
  const isEnough = ({ keys, lowest }: Walked): boolean =>
    isBefore(lowest, to) && (keys.length >= count || lowest <= from)
  const end = to === undefined ? storeStart(store + 1) : boundOf(store, to)
  // No byte of a key's text is 0xff, so this lies after all keys that start as `to` does.
  if (end.length === SORTED_KEY_BYTES) end.bytes[SORTED_KEY_BYTES - 1]!++
  const { keys, lowest, highest, isCut } = walk(disk, storeStart(store), end, true, isEnough)
  return { keys, from: isCut ? lowest : '', to: isBefore(highest, to) ? to : `${highest}\0` }
}

function boundOf(store: number, text: string): Span {
  return new Span(sortedPart(keyBytes(store, text)).copy())
}

interface Walked {
  keys: string[]
  lowest: string
  highest: string
  /** Whether it stopped before the end. */
  isCut: boolean
}

/** Never stops among long keys that start alike, since the disk has those in any order. */
function walk(
  disk: Disk,
  from: Span,
  to: Span,
  isReverse: boolean,
  isEnough: (walked: Walked) => boolean,
): Walked {
  const walked: Walked = { keys: [], lowest: '', highest: '', isCut: false }
  let lastStart: string | undefined
  disk.walk(from, to, isReverse, (key) => {
    const isLong = key.length >= SORTED_KEY_BYTES
    const start = isLong ? key.bytes.toString('latin1', key.start, key.start + SORTED_KEY_BYTES) : undefined
    walked.isCut = walked.keys.length > 0 && (!isLong || start !== lastStart) && isEnough(walked)
    if (walked.isCut) return false
    lastStart = start
    const text = textOfBytes(key)
    if (walked.keys.length === 0 || text < walked.lowest) walked.lowest = text
    if (text > walked.highest) walked.highest = text
    walked.keys.push(text)
    return true
  })
  return walked
}
