import { expect, test } from 'vitest'
import { ReadAhead } from '../../src/engine/read/read-ahead.ts'
import { NotReady } from '../../src/error.ts'
import { json, text } from '../../src/index.ts'
import { encodeBatch } from '../../src/kafka/record-batch/encode.ts'
import { FIELD } from '../../src/kafka/record-batch/layout.ts'
import { RecordBatch } from '../../src/kafka/record-batch/read.ts'

function batchOf(values) {
  const records = values.map((value, i) => ({
    key: Buffer.from(`k${i}`),
    value: value === null ? null : Buffer.from(value),
    timestamp: 1000 + i,
    headers: [{ key: 'h', value: Buffer.of(i) }],
  }))
  return encodeBatch(records, { baseOffset: 0 })
}

/** Reads these batches, and notes each value that the format is given. */
function reading(batches, format = json()) {
  const decoded = []
  const cursors = batches.map((bytes) => new RecordBatch(bytes, 'the log').open(0))
  const nextInBatch = () => (cursors[0]?.next() ? cursors[0] : undefined)
  const next = () => nextInBatch() ?? (cursors.shift() && next())
  const decode = (bytes, start, end) => {
    decoded.push(bytes.toString('utf8', start, end))
    return format.decode(bytes, start, end)
  }
  return { ahead: new ReadAhead({ next, nextInBatch }, { key: text(), value: { decode } }), decoded }
}

const numbers = (count) => Array.from({ length: count }, (_, i) => `${i}`)

test('each record keeps its own place, time, headers and value', () => {
  const { ahead } = reading([batchOf([...numbers(99), null])])
  const all = Array.from({ length: 100 }, () => ahead.next())
  expect(all.map((r) => [r.offset, r.timestamp, r.keepHeaders()()[0].value[0], r.key, r.value])).toEqual(
    all.map((_, i) => [i, 1000 + i, i, `k${i}`, i === 99 ? null : i]),
  )
  expect(ahead.next()).toBeUndefined()
})

test.each([
  ['32 records', [numbers(100)], 32],
  ['32 kB', [Array(10).fill(JSON.stringify('x'.repeat(20_000)))], 3],
  ['the end of its batch', [numbers(3), numbers(3)], 3],
  ['a record that its format refuses', [['1', '{', '3']], 2],
])('a run ends at %s', (_, batches, count) => {
  const { ahead, decoded } = reading(batches.map(batchOf))
  ahead.next()
  expect(decoded).toHaveLength(count)
})

test('a record that cannot be decoded yet comes in its turn, and a failed wait for it ends no process', async () => {
  const decode = (bytes, start) => {
    if (bytes[start] === 0x31)
      throw new NotReady('no schema yet', Promise.reject(new Error('the registry is down')))
    return bytes[start]
  }
  const { ahead } = reading([batchOf(numbers(3))], { decode })
  expect([0, 1, 2].map(() => ahead.next().isDecoded)).toEqual([true, false, true])
  await new Promise(setImmediate)
})

test('a malformed batch halts only after the records before the fault', () => {
  const bytes = batchOf(numbers(3))
  bytes.writeInt32BE(1, FIELD.lastOffsetDelta)
  const { ahead } = reading([bytes])
  expect([ahead.next().value, ahead.next().value]).toEqual([0, 1])
  expect(() => ahead.next()).toThrow(/out of order/)
  expect(() => ahead.next()).toThrow(/out of order/)
})
