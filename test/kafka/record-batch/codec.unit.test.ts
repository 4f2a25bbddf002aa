import { crc32c } from '@node-rs/crc32'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { Halt } from '../../../src/error.ts'
import { CODECS, COMPRESSIONS, MAX_DECOMPRESSED_BYTES } from '../../../src/kafka/record-batch/compression.ts'
import { encodeBatch } from '../../../src/kafka/record-batch/encode.ts'
import { ATTRIBUTE, FIELD, HEADER_SIZE } from '../../../src/kafka/record-batch/layout.ts'
import { readBatch } from '../../../src/kafka/record-batch/read.ts'
import { splitBatches } from '../../../src/kafka/record-batch/split.ts'
import { recordsOf } from '../records-of.ts'

const bytes = fc.option(fc.uint8Array({ maxLength: 200, size: 'max' }).map((array) => Buffer.from(array)))
const anyRecords = fc.array(
  fc.record(
    {
      key: bytes,
      value: bytes,
      timestamp: fc.oneof(fc.integer({ min: -1, max: 200 }), fc.maxSafeNat()),
      headers: fc.array(fc.record({ key: fc.string({ unit: 'binary' }), value: bytes }), { maxLength: 3 }),
    },
    { noNullPrototype: true },
  ),
  { minLength: 1 },
)

const plain = (count: number) =>
  Array.from({ length: count }, (_, i) => ({ key: null, value: Buffer.from(`v${i}`), timestamp: 1000 + i }))

/** Makes the length and checksum right again after an edit. */
function reseal(batch: Buffer) {
  batch.writeInt32BE(batch.length - 12, FIELD.length)
  batch.writeUInt32BE(crc32c(batch.subarray(FIELD.attributes)), FIELD.crc)
  return batch
}

function withAttribute(batch: Buffer, bit: number) {
  batch.writeInt16BE(batch.readInt16BE(FIELD.attributes) | bit, FIELD.attributes)
  return reseal(batch)
}

describe('one batch', () => {
  test.each(COMPRESSIONS)('reads back what was encoded with %s, from any offset', async (compression) => {
    const property = fc.property(anyRecords, fc.nat(), fc.nat(5), (records, n, skip) => {
      const baseOffset = n * 1000
      const batch = readBatch(encodeBatch(records, { baseOffset, compression }))
      expect(batch).toMatchObject({ nextOffset: baseOffset + records.length, records: records.length })
      const expected = records.map((record, i) => ({ ...record, offset: baseOffset + i }))
      expect(recordsOf(batch, baseOffset + skip)).toEqual(expected.slice(skip))
    })
    await fc.assert(property, { seed: 1, numRuns: 60 })
  })

  test('with log append time, every record has the time of the batch', () => {
    const batch = readBatch(withAttribute(encodeBatch(plain(3)), ATTRIBUTE.logAppendTime))
    expect(recordsOf(batch).map((record) => record.timestamp)).toEqual([1002, 1002, 1002])
  })

  test('a changed byte anywhere under the checksum is a halt that names the batch', () => {
    const batch = encodeBatch(plain(3), { baseOffset: 7 })
    for (let at = FIELD.magic; at < batch.length; at++) {
      const damaged = Buffer.from(batch)
      damaged[at] ^= 0x10
      expect(() => readBatch(damaged, 'orders-3')).toThrow(/offset 7 of orders-3/)
    }
    expect(() => readBatch(batch.subarray(0, 5))).toThrow(Halt)
  })

  test.each(COMPRESSIONS)(
    'malformed %s records under a right checksum halt or stay in bounds',
    async (compression) => {
      let halts = 0
      const property = fc.property(anyRecords, fc.nat(), fc.nat(255), (records, place, byte) => {
        const batch = encodeBatch(records, { compression })
        batch[FIELD.count + (place % Math.min(batch.length - FIELD.count, 24))] = byte
        try {
          const cursor = readBatch(reseal(batch)).open(0)
          while (cursor.next()) {
            expect(cursor.valueEnd).toBeLessThan(cursor.bytes.length)
            cursor.keepHeaders()()
          }
        } catch (error) {
          expect(error).toBeInstanceOf(Halt)
          halts++
        }
      })
      await fc.assert(property, { seed: 2, numRuns: 200 })
      expect(halts).toBeGreaterThan(20)
      expect(recordsOf(readBatch(encodeBatch(plain(2), { compression })))).toHaveLength(2)
    },
  )

  test.each(['gzip', 'snappy', 'lz4', 'zstd'] as const)(
    '%s past the size limit is refused',
    (compression) => {
      const header = encodeBatch(plain(1), { compression }).subarray(0, HEADER_SIZE)
      const batch = readBatch(reseal(Buffer.concat([header, ...oversized(compression)])))
      expect(() => batch.open(0)).toThrow(/more than the limit of 256 MiB/)
    },
  )

  test('what cannot be written is refused', () => {
    expect(() => encodeBatch([])).toThrow(/at least one record/)
    expect(() => encodeBatch([{ key: null, value: null, timestamp: 1.5 }])).toThrow(/timestamp 1.5/)
  })
})

function oversized(compression: 'gzip' | 'snappy' | 'lz4' | 'zstd'): Buffer[] {
  if (compression === 'zstd') return [CODECS.zstd.compress(Buffer.alloc(MAX_DECOMPRESSED_BYTES + 1))]
  const piece = CODECS[compression].compress(Buffer.alloc(2 ** 16))
  const repeat = (part: Buffer) => Array(MAX_DECOMPRESSED_BYTES / 2 ** 16 + 1).fill(part)
  if (compression === 'gzip') return repeat(piece)
  if (compression === 'lz4')
    return [piece.subarray(0, 7), ...repeat(piece.subarray(7, -4)), piece.subarray(-4)]
  const chunk = Buffer.concat([Buffer.alloc(4), piece])
  chunk.writeUInt32BE(piece.length)
  return [Buffer.from('82534e41505059000000000100000001', 'hex'), ...repeat(chunk)]
}

describe('a fetched range', () => {
  const at = (baseOffset: number, id?: bigint) =>
    encodeBatch(plain(1), {
      baseOffset,
      producer: id === undefined ? undefined : { id, epoch: 0, sequence: 0, transactional: true },
    })
  const marker = (offset: number, id: bigint) => withAttribute(at(offset, id), ATTRIBUTE.control)
  const offsets = (split) => split.batches.map((batch) => batch.baseOffset)

  test('a tail that is cut at any byte is left for the next fetch', () => {
    const range = Buffer.concat([at(4), at(5)])
    for (let end = range.length / 2; end < range.length; end++) {
      const split = splitBatches(range.subarray(0, end), 4, [], 't')
      expect([offsets(split), split.next, split.fault]).toEqual([[4], 5, undefined])
    }
  })

  test('aborted batches and markers are dropped, and still move the position', () => {
    const range = [at(0, 1n), at(1, 2n), at(2), marker(3, 1n), at(4, 1n), marker(5, 2n), marker(6, 1n)]
    range.push(at(7, 1n), marker(8, 1n))
    const aborted = [7, 0].map((firstOffset) => ({ producerId: 1n, firstOffset }))
    const split = splitBatches(Buffer.concat(range), 0, aborted, 't')
    expect([offsets(split), split.next]).toEqual([[1, 2, 4], 9])
  })

  test('a compacted batch ends where its header says, even when it is empty', () => {
    const thinned = at(0)
    thinned.writeInt32BE(9, FIELD.lastOffsetDelta)
    const emptied = encodeBatch(plain(5), { baseOffset: 20, compression: 'lz4' }).subarray(0, HEADER_SIZE)
    emptied.writeInt32BE(0, FIELD.count)
    const split = splitBatches(Buffer.concat([reseal(thinned), reseal(emptied)]), 0, [], 't')
    expect([split.batches.map((batch) => batch.nextOffset), split.next]).toEqual([[10], 25])
    expect(recordsOf(readBatch(emptied))).toEqual([])
  })

  test('the batches before a damaged one are kept', () => {
    const damaged = at(1)
    damaged[damaged.length - 2] ^= 1
    const split = splitBatches(Buffer.concat([at(0), damaged, at(2)]), 0, [], 't')
    expect([offsets(split), split.next, split.fault?.code]).toEqual([[0], 1, 'BAD_BATCH'])
  })
})
