import type { InputBatch } from '../../src/engine/ports/log.ts'

/** Decodes a batch whole. Headers are read last, as the cursor allows for earlier records. */
export function recordsOf(batch: InputBatch, from = 0) {
  const cursor = batch.open(from)
  const field = (start: number, end: number) => (start < 0 ? null : cursor.bytes.subarray(start, end))
  const records = []
  while (cursor.next()) {
    const { offset, timestamp, valueEnd } = cursor
    const key = field(cursor.keyStart, cursor.keyEnd)
    records.push({
      offset,
      timestamp,
      key,
      value: field(cursor.valueStart, valueEnd),
      headers: cursor.keepHeaders(),
    })
  }
  return records.map((record) => ({ ...record, headers: record.headers() }))
}
