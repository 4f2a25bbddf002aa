import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import type { Clock } from '../../src/engine/ports/clock.ts'
import { rebatch } from '../../src/kafka/publish/rebatch.ts'
import { readBatch } from '../../src/kafka/record-batch/read.ts'
import { BatchBuffer } from '../../src/outbox/batch-buffer.ts'
import { decodeOutput } from '../../src/outbox/encoded-output.ts'
import { Span } from '../../src/state/span.ts'
import { recordsOf } from '../kafka/records-of.ts'

const NO_LIMITS = { maxBatchBytes: 2 ** 20, needsKey: false, maxAgeMs: Infinity, maxLeadMs: Infinity }
const topic = (name: string, limits = {}) => ({ name, partitions: 2, limits: { ...NO_LIMITS, ...limits } })
const span = (bytes: Buffer | null) => bytes && new Span(bytes)
const open = (now = () => 0) => new BatchBuffer({ now } as Clock)
const decoded = (batches: Buffer[]) =>
  batches.flatMap((batch) => recordsOf(readBatch(batch))).map(({ offset: _, ...record }) => record)

const bytes = fc.option(fc.tuple(fc.nat(200), fc.nat(255)).map(([size, fill]) => Buffer.alloc(size, fill)))
const record = fc.record({
  to: fc.constantFrom('a', 'b'),
  partition: fc.nat(1),
  key: bytes,
  value: bytes,
  timestamp: fc.oneof(fc.constant(-1), fc.maxSafeNat()),
  headers: fc.array(fc.record({ key: fc.constantFrom('', 'h', 'é🌊'), value: bytes }), { maxLength: 1 }),
})
const units = fc.array(
  fc.record({ isKept: fc.boolean(), records: fc.array(record, { maxLength: 25, size: 'max' }) }),
)

test('kept units come out in order, in batches within the limit, and undone ones leave nothing', async () => {
  const buffer = open()
  const property = fc.property(units, fc.constantFrom(800, 5000), (units, maxBatchBytes) => {
    for (const { isKept, records } of units) {
      for (const { to, partition, key, value, timestamp, headers } of records) {
        buffer.stage(topic(to, { maxBatchBytes }), partition, span(key), span(value), timestamp, headers)
      }
      if (isKept) buffer.keep()
      else buffer.undo()
    }
    const kept = units.flatMap(({ isKept, records }) => (isKept ? records : []))
    expect(buffer.bytes > 0).toBe(kept.length > 0)
    const output = buffer.drain()
    expect(output?.records).toBe(kept.length || undefined)
    const batches = output ? decodeOutput(output.encoded) : []
    for (const [lane, records] of Map.groupBy(kept, ({ to, partition }) => to + partition)) {
      const expected = records.map(({ key, value, timestamp, headers }) => ({
        key,
        value,
        timestamp,
        headers,
      }))
      const ofLane = batches.filter(({ topic, partition }) => topic + partition === lane)
      for (const [limit, sent] of [
        [maxBatchBytes, ofLane.map(({ batch }) => batch)],
        [750, rebatch(ofLane, 750)],
      ] as const) {
        expect(Math.max(...sent.map(({ length }) => length))).toBeLessThanOrEqual(limit)
        expect(decoded(sent)).toEqual(expected)
      }
    }
  })
  await fc.assert(property, { seed: 1, numRuns: 40 })
})

test('a record may fill a batch to the last byte', () => {
  const buffer = open()
  const stage = (size: number) =>
    buffer.stage(topic('a', { maxBatchBytes: 1000 }), 0, null, new Span(Buffer.alloc(size)), 5, [])
  expect(() => stage(931)).toThrow(/takes 1001 bytes, and the topic "a" takes 1000/)
  stage(930)
  buffer.keep()
  expect(decodeOutput(buffer.drain()!.encoded).map(({ batch }) => batch.length)).toEqual([1000])
})

test('a compacted topic takes no record without a key', () => {
  expect(() => open().stage(topic('a', { needsKey: true }), 0, null, null, 5, [])).toThrow(/compacted/)
})

test('a timestamp is judged against the present', () => {
  let now = 1000
  const buffer = open(() => now)
  const stage = (timestamp: number, limits: object) => () =>
    buffer.stage(topic('a', limits), 0, null, null, timestamp, [])
  expect(stage(1101, { maxLeadMs: 100 })).toThrow(/message.timestamp.after.max.ms/)
  now = 2000
  stage(2100, { maxLeadMs: 100 })()
  expect(stage(1899, { maxAgeMs: 100 })).toThrow(/message.timestamp.before.max.ms/)
  stage(-1, { maxAgeMs: 100 })()
  for (const timestamp of [-2, 1.5, Number.NaN]) expect(stage(timestamp, {})).toThrow(/whole milliseconds/)
  buffer.keep()
  expect(buffer.drain()!.records).toBe(2)
})
