import type { RecordCursor } from '../ports/log.ts'
import type { SourceRecord } from '../ports/sink.ts'

const EMPTY = Buffer.alloc(0)

/** A cursor that stands at a record that was kept. */
export function storedCursor({ key, value, offset, timestamp, headers }: SourceRecord): RecordCursor {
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
    next: () => false,
    keepHeaders: () => () => [...headers],
  }
}
