import { randomBytes } from 'node:crypto'
import { expect, test } from 'vitest'
import { Input } from '../../src/engine/input.ts'
import { RecordMeta } from '../../src/engine/record-meta.ts'
import { encodeBatch } from '../../src/kafka/record-batch/encode.ts'
import { splitBatches } from '../../src/kafka/record-batch/split.ts'
import { QueueBudget } from '../../src/pressure/input-queue.ts'

test.each(['none', 'gzip'] as const)(
  'a fetch (%s) is freed after its last record, and headers outlive it',
  (compression) => {
    const headersAt = (offset) => [
      { key: 'é', value: Buffer.of(0xff, offset) },
      { key: 'none', value: null },
    ]
    const encoded = [0, 1, 2].map((baseOffset) =>
      encodeBatch(
        [{ key: null, value: randomBytes(Buffer.poolSize), timestamp: 1, headers: headersAt(baseOffset) }],
        {
          baseOffset,
          compression,
        },
      ),
    )
    const fetched = Buffer.from(new Uint8Array(Buffer.concat(encoded)).buffer)
    const { batches } = splitBatches(fetched, 0, [], 'orders')
    batches.at(-1).freesBuffer = true
    const input = new Input(
      { read: () => ({}) } as never,
      { offset: 0 } as never,
      new QueueBudget(Infinity),
      () => {},
    )
    input.push(batches, 3, 3)

    const metas = []
    for (let record = input.next(); record; record = input.next()) {
      expect(fetched.length).toBeGreaterThan(0)
      metas.push(new RecordMeta('orders', 0, 1, record))
    }
    expect([fetched.length, input.next(), input.offset]).toEqual([0, undefined, 3])
    expect(metas.map((meta) => meta.headers)).toEqual([0, 1, 2].map(headersAt))
  },
)
