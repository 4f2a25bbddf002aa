import { expect, test } from 'vitest'
import { defaultPressure } from '../../src/cli/pressure-settings.ts'
import { Throttle } from '../../src/pressure/throttle.ts'

const { minBatch, maxBatch } = defaultPressure()

/** Commits a backlog whose batches are full at `most` records, to a sink that takes `msOf(records)`. */
function sink(settings = {}) {
  const throttle = new Throttle({ ...defaultPressure(), ...settings })
  const it = {
    throttle,
    now: 0,
    strains: new Set(),
    run(commits, most, msOf, { idleMs = 0, keptWaiting = true } = {}) {
      return Array.from({ length: commits }, () => {
        it.now = Math.max(it.now + idleMs, throttle.restsUntil)
        const records = Math.min(most, throttle.batchRecords(it.now))
        throttle.began(it.now, { records, rows: records, bytes: 80 * records })
        it.now += msOf(records)
        throttle.committed(it.now, keptWaiting)
        throttle.look(it.now)
        it.strains.add(throttle.strain)
        return records
      })
    },
  }
  return it
}

test.each([
  ['a backlog at 80%', 300_000, 1000, { idleMs: 250 }],
  ['a backlog at 100%, with commits that only their size makes long', 400_000, 4000, {}],
  ['small full batches, back to back', 50, 3, {}],
  ['live input to a distant server', 200, 400, { keptWaiting: false }],
])('%s is no strain', (_, records, ms, manner) => {
  const it = sink()
  it.run(50, records, () => ms, manner)
  expect([[...it.strains], it.throttle.batchRecords(it.now)]).toEqual([[undefined], maxBatch])
  expect(it.throttle.restsUntil).toBe(it.now)
})

test('slow rows shrink batches until commits are quick enough, and the size returns with the sink', () => {
  const it = sink()
  const sizes = it.run(12, 20_000, (records) => records)
  expect(sizes.slice(0, 5)).toEqual([20_000, 10_000, 5000, 2500, 1250])
  expect([sizes.at(-1), it.strains.has('latency')]).toEqual([1250, true])
  it.run(1000, 20_000, () => 20)
  expect([it.throttle.strain, it.throttle.batchRecords(it.now)]).toEqual([undefined, maxBatch])
})

test('commits that are slow at any size keep their size, and the sink gets rests', () => {
  const it = sink()
  expect(it.run(10, 20_000, () => 3000).slice(-5)).toEqual(Array(5).fill(20_000))
  expect([it.throttle.strain, it.throttle.restsUntil - it.now]).toEqual(['latency', 750])
})

test('a saturated sink stays so through its rests', () => {
  const it = sink()
  it.run(5, 1000, () => 800)
  it.strains.clear()
  it.run(50, 1000, () => 800)
  expect([[...it.strains], it.throttle.restsUntil - it.now]).toEqual([['saturation'], 200])
})

test('a commit that hangs is a strain before it ends', () => {
  const { throttle } = sink()
  throttle.began(0, { records: 1, rows: 1, bytes: 1 })
  expect([throttle.look(2000).strain, throttle.look(2200).strain]).toEqual([undefined, 'latency'])
})

test.each([
  [{}, [500, 250, 125, 62, minBatch, minBatch]],
  [{ minBatch: 200, maxBatch: 200 }, Array(6).fill(200)],
])('errors halve the size within %j', (settings, sizes) => {
  const { throttle } = sink(settings)
  const after = () => {
    throttle.began(0, { records: 1000, rows: 1000, bytes: 0 })
    throttle.failed(0, true)
    return throttle.batchRecords(0)
  }
  expect(sizes.map(after)).toEqual(sizes)
})

test('after a recovery, batches ramp from the minimum to the maximum', () => {
  const { throttle } = sink({ minBatch: 10, maxBatch: 100_000, rampMs: 4000 })
  throttle.recovered(1000)
  expect([1000, 3000, 5000].map((now) => throttle.batchRecords(now))).toEqual([10, 1000, 100_000])
  expect([throttle.isRamping(4999), throttle.isRamping(5000)]).toEqual([true, false])
})
