import type { InputRecord } from '../ports/log.ts'
import type { SourceRecord } from '../ports/sink.ts'

const EMPTY = Buffer.alloc(0)

/** A record that was kept, as an input gives it. */
export function storedRecord({ key, value, offset, timestamp, headers }: SourceRecord): InputRecord {
  const bytes = Buffer.concat([key ?? EMPTY, value ?? EMPTY])
  const keyEnd = key?.length ?? 0
  return {
    bytes,
    offset,
    timestamp,
    keyStart: key === null ? -1 : 0,
    keyEnd,
    valueStart: value === null ? -1 : keyEnd,
    valueEnd: bytes.length,
    keepHeaders: () => () => [...headers],
  }
}
