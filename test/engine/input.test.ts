import { randomBytes } from 'node:crypto'
import { expect, test } from 'vitest'
import { defaultPressure } from '../../src/cli/pressure-settings.ts'
import { Input } from '../../src/engine/input.ts'
import { RecordMeta } from '../../src/engine/record-meta.ts'
import { encodeBatch } from '../../src/kafka/record-batch/encode.ts'
import { readBatch } from '../../src/kafka/record-batch/read.ts'
import { splitBatches } from '../../src/kafka/record-batch/split.ts'
import { QueueBudget } from '../../src/pressure/queue-budget.ts'
import { Random } from '../simulation/world/random.ts'

function inputOf(offset = 0, lossy = undefined, limits = {}) {
  const random = new Random(1)
  return new Input({ offset } as never, lossy, {
    log: { read: () => ({ wake() {} }) },
    clock: { now: () => 0, random: () => random.next() },
    budget: new QueueBudget(Infinity, 0.8),
    settings: { ...defaultPressure(), ...limits },
    wake() {},
  } as never)
}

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
    const input = inputOf()
    input.push(batches, 3, 3)

    const metas = []
    for (let record = input.next(); record; record = input.next()) {
      expect(fetched.length).toBeGreaterThan(0)
      metas.push(new RecordMeta('orders', 0, 1, 0, record))
    }
    expect([fetched.length, input.next(), input.offset]).toEqual([0, undefined, 3])
    expect(metas.map((meta) => meta.headers)).toEqual([0, 1, 2].map(headersAt))
  },
)

/** Ten batches of ten records come while the first is being read, into a queue that pauses at three. */
function overflow(lossy, isPressed) {
  const input = inputOf(5, lossy, { partitionRecords: 30, pauseShare: 1 })
  const records = Array(10).fill({ key: null, value: null, timestamp: 1 })
  const taken = []
  let next = 0
  const fetch = () => {
    for (; next < 100 && input.hasRoom(); next += 10) {
      input.push([readBatch(encodeBatch(records, { baseOffset: next }))], next + 10, 100)
    }
  }
  while (input.offset < 100) {
    fetch()
    const record = input.next()
    if (record) input.offset = taken[taken.push(record.offset) - 1] + 1
    // This is what a commit would hold, were it sealed now.
    expect(taken.length + input.dropped).toBe(input.offset - 5)
    input.press(isPressed)
  }
  return taken
}

const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index)

test.each([
  [undefined, true, range(5, 100)],
  ['drop-oldest', false, range(5, 100)],
  ['drop-newest', false, range(5, 100)],
  [{ sample: 0.25 }, false, range(5, 100)],
  ['drop-oldest', true, [...range(5, 10), ...range(80, 100)]],
  ['drop-newest', true, range(5, 30)],
])('lossy: %j, under pressure: %s', (lossy, isPressed, kept) => {
  expect(overflow(lossy, isPressed)).toEqual(kept)
})

test('a sample under pressure keeps about its share', () => {
  const { length } = overflow({ sample: 0.25 }, true).filter((offset) => offset >= 10 && offset < 90)
  expect(length).toBeGreaterThan(10)
  expect(length).toBeLessThan(30)
})
