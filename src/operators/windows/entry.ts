import { readTimePart, TIME_PART_LENGTH } from '../../state/key-parts.ts'

/** The start of a sliding window or a session, whose store key is its key's part and then that time. */
export function startOf(entry: string): number {
  return readTimePart(entry, entry.length - TIME_PART_LENGTH)
}
