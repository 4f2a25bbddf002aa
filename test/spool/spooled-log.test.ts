import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { basename, join } from 'node:path'
import * as fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { SpoolKey } from '../../src/spool/key.ts'
import { KB, KEY, range, rig, soon } from './rig.ts'

async function fileMethod(name) {
  const file = await open(import.meta.filename)
  await file.close()
  const prototype = Object.getPrototypeOf(file)
  const original = prototype[name]
  const spy = vi.spyOn(prototype, name)
  onTestFinished(() => spy.mockRestore())
  return { spy, original }
}

test('what is spooled is replayed in order from any offset, once the log has deleted it', async () => {
  const shape = fc.record({ records: fc.nat(20), padding: fc.constantFrom(0, 100, 5000), gap: fc.nat(3) })
  const property = fc.asyncProperty(
    fc.array(shape, { minLength: 1, maxLength: 30 }),
    fc.constantFrom(undefined, KEY),
    fc.nat(),
    async (shapes, key, pick) => {
      const it = await rig({ key, limitBytes: 4096 * KB })
      for (const shape of shapes) it.log.produce(0, { ...shape, gap: shape.records > 0 ? shape.gap : 1 })
      await it.fill()
      it.log.deleteAll()
      await it.reopen()
      const { offsets, end } = it.log.partitions[0]
      const from = pick % end
      expect(await it.read(it.request(0, from))).toEqual({
        offsets: offsets.filter((offset) => offset >= from),
      })
      expect(it.warnings).toEqual([])
      await it.end()
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 40 })
})

test('reading goes from the log to the spool and back, and fetches nothing that is spooled', async () => {
  const it = await rig()
  it.log.produceBatches(30)
  await it.fill(100)
  it.log.produceBatches(10)
  it.log.fetched = []
  expect(await it.read()).toEqual({ offsets: range(0, 400) })
  expect(it.log.fetched).toEqual([...range(0, 100), ...range(300, 400)])
})

test('a reader that waited for room finds in the spool what the log deleted meanwhile', async () => {
  const it = await rig()
  const inbox = { hasRoom: vi.fn(() => false), push: vi.fn(), fail: vi.fn() }
  const subscription = it.spool.read(it.request(), inbox)
  it.log.produceBatches(5)
  await it.fill()
  it.log.deleteAll()
  inbox.hasRoom.mockReturnValue(true)
  subscription.wake()
  await soon(() => inbox.push.mock.lastCall[1] === 50)
  expect(inbox.fail).not.toHaveBeenCalled()
  subscription.close()
})

test('reading and confirming alone write nothing', async () => {
  const it = await rig()
  it.log.produceBatches(30)
  await it.read()
  it.confirm(300)
  await it.spool.close()
  expect(readdirSync(it.slot)).toEqual([])
})

test('segments roll, are private, and are deleted as the ledger confirms them', async () => {
  const it = await rig()
  it.log.produceBatches(200)
  await it.fill()
  const before = it.segments()
  expect(before.map((file) => basename(file))).toEqual([1, 2, 3, 4].map((n) => `segment-00000${n}.log`))
  for (const file of [...before, join(it.folder(), 'ack.pointer')])
    expect(statSync(file).mode & 0o777).toBe(0o600)
  for (const folder of [it.folder(), join(it.slot, 'spool')])
    expect(statSync(folder).mode & 0o777).toBe(0o700)

  await it.read()
  await it.reopen()
  expect(await it.survey()).toMatchObject([{ acked: null, segments: 4 }])
  it.confirm(1405)
  await soon(() => expect(it.segments()).toEqual(before.slice(2)))
  await it.reopen()
  expect(await it.survey()).toMatchObject([
    { acked: 1405, ranges: [{ from: 1405, next: 2000 }], problems: [] },
  ])
  expect(it.spool.usage()).toMatchObject({
    bytes: it.bytesOnDisk(),
    partitions: [{ oldest: { offset: 1405 } }],
  })

  it.confirm(2000)
  await soon(() => expect(it.segments()).toEqual([]))
  expect(await it.survey()).toMatchObject([{ acked: 2000, ranges: [], problems: [] }])
  expect(it.spool.usage()).toMatchObject({ bytes: 0, partitions: [] })
})

test('an append is synced without a roll or a close', async () => {
  const it = await rig()
  const { spy } = await fileMethod('datasync')
  it.spool.fill([it.request()])
  for (let round = 1; round <= 3; round++) {
    it.log.produce(0)
    await soon(() => spy.mock.calls.length === round)
  }
})

test('filling pauses at 80% of the limit, and resumes at 40%', async () => {
  const it = await rig()
  it.log.produceBatches(2000)
  it.spool.fill([it.request()])
  const share = () => it.spool.usage().bytes / (1024 * KB)
  const paused = () => soon(() => it.spool.usage().partitions[0].isPaused && share() >= 0.8)
  await paused()
  expect(share()).toBeLessThan(0.82)
  expect(it.warnings).toEqual([expect.stringContaining('--spool-limit')])

  const [{ ranges }] = await it.survey()
  const confirm = (share) => {
    const offset = Math.floor(ranges[0].next * share)
    it.confirm(offset)
    it.spool.fill([it.request(0, offset)])
  }
  confirm(0.4)
  await soon(() => share() < 0.6)
  expect((await it.survey())[0].ranges[0].next).toBe(ranges[0].next)
  expect(it.log.readers.size).toBe(0)
  confirm(0.7)
  await paused()
  expect((await it.survey())[0].ranges).toHaveLength(1)
  expect(await it.read()).toEqual({ offsets: range(0, 20_000) })
})

test('a hot partition leaves room for a quiet one, and a batch beyond the limit is taken alone', async () => {
  const it = await rig({ partitions: 2 })
  it.log.produceBatches(2000, 0)
  it.spool.fill([it.request(0), it.request(1)])
  await soon(() => it.spool.usage().partitions[0].isPaused)
  it.log.produceBatches(50, 1)
  await soon(async () => (await it.survey())[1].ranges[0].next === 500)

  const small = await rig({ limitBytes: 64 * KB })
  small.log.produceBatches(2, 0, { padding: 20 * KB })
  small.spool.fill([small.request()])
  await soon(() => small.spool.usage().partitions[0].isPaused)
  expect(await small.survey()).toMatchObject([{ ranges: [{ from: 0, next: 10 }] }])
})

test('256 full partitions share the limit evenly, with a few descriptors', async () => {
  const limitBytes = 4096 * KB
  const it = await rig({ partitions: 256, limitBytes })
  const descriptors = () => readdirSync('/dev/fd').length
  const before = descriptors()
  let most = 0
  for (const partition of range(0, 256)) it.log.produceBatches(20, partition)
  it.spool.fill(range(0, 256).map((partition) => it.request(partition)))
  await soon(() => {
    most = Math.max(most, descriptors())
    return it.spool.usage().partitions.every(({ isPaused }) => isPaused)
  })
  expect(most - before).toBeLessThan(20)
  expect(it.bytesOnDisk()).toBeLessThanOrEqual(limitBytes)
  expect(Math.min(...it.spool.usage().partitions.map(({ bytes }) => bytes))).toBeGreaterThan(
    (0.7 * limitBytes) / 256,
  )
  for (const read of await Promise.all(range(0, 256).map((partition) => it.read(it.request(partition))))) {
    expect(read).toEqual({ offsets: range(0, 200) })
  }
})

test('a full disk pauses filling and leaves no torn frame, and filling goes on once there is space', async () => {
  const it = await rig()
  it.log.produceBatches(5)
  it.spool.fill([it.request()])
  await it.filled()
  const { spy, original } = await fileMethod('write')
  spy.mockRejectedValue(new Error('ENOSPC: no space left on device, write'))
  spy.mockImplementationOnce(function (bytes, at, _, position) {
    return original.call(this, bytes, at, 500, position)
  })
  it.log.produceBatches(5)
  await soon(() => it.spool.usage().partitions[0].isPaused)
  expect(it.warnings).toEqual([expect.stringContaining('ENOSPC')])
  expect((await it.survey())[0].ranges).toMatchObject([{ from: 0, next: 50 }])
  expect(await it.read()).toEqual({ offsets: range(0, 100) })

  spy.mockRestore()
  await it.filled()
  it.log.deleteAll()
  expect(await it.survey()).toMatchObject([{ problems: [] }])
  expect(await it.read()).toEqual({ offsets: range(0, 100) })
})

test('a spool that is deleted under its worker is filled anew', async () => {
  const it = await rig()
  it.log.produceBatches(5)
  it.spool.fill([it.request()])
  await it.filled()
  rmSync(join(it.slot, 'spool'), { recursive: true, maxRetries: 5 })
  it.log.produceBatches(5)
  await it.filled()
  expect(await it.read()).toEqual({ offsets: range(0, 100) })
})

test('filling goes on past what the log has deleted, and the halt names only what neither has', async () => {
  const it = await rig()
  it.log.produceBatches(3)
  it.log.deleteAll()
  it.log.produceBatches(3)
  await it.fill()
  it.log.deleteAll()
  const { halt } = await it.read()
  expect(halt).toMatchObject({
    code: 'OFFSET_OUT_OF_RANGE',
    message: expect.stringContaining('offsets 0 to 29 '),
  })
})

test('records that came after the topic grew are spooled, and are served only once that is accepted', async () => {
  const it = await rig()
  it.log.produceBatches(3)
  it.spool.fill([it.request()])
  await it.filled()
  it.log.grow(2)
  it.log.produceBatches(3)
  await it.filled()
  it.log.deleteAll()
  expect(await it.read()).toMatchObject({ offsets: range(0, 30), halt: { code: 'PARTITIONS_ADDED' } })
  expect(await it.read(it.request(0, 30, { topic: it.log.topic }))).toEqual({ offsets: range(30, 60) })
})

test('the records of a deleted topic serve its own offsets, never those of the next topic of that name', async () => {
  const it = await rig()
  it.log.produceBatches(3)
  await it.fill()
  it.log.recreate()
  it.log.produceBatches(5)
  await it.spool.describe('orders')
  it.confirm(10)
  await it.spool.close()
  expect(await it.read(it.request(0, 10))).toMatchObject({
    offsets: range(10, 30),
    halt: { code: 'TOPIC_RECREATED' },
  })
  expect(await it.read(it.request(0, 0, { topic: it.log.topic }))).toEqual({ offsets: range(0, 50) })
  it.confirm(0, 0, it.log.topic)
  await it.spool.close()
  expect(it.segments()).toEqual([])
})

test('an encrypted spool shows no record, and a wrong or missing key is named and changes nothing', async () => {
  const it = await rig({ key: KEY })
  it.log.produceBatches(30)
  await it.fill()
  await it.spool.close()
  it.log.deleteAll()
  const files = () => readdirSync(it.folder()).map((name) => readFileSync(join(it.folder(), name), 'latin1'))
  const before = files()
  expect(before.join()).not.toMatch(/first\/0@|xxxxxxxx/)

  const other = new SpoolKey('cd'.repeat(32))
  await expect(it.reopen({ key: other })).rejects.toMatchObject({
    code: 'SPOOL_WRONG_KEY',
    message: /another key/,
  })
  await expect(it.reopen({ key: undefined })).rejects.toThrow(/no key is given/)
  await expect(it.survey({ key: other })).rejects.toThrow(/another key/)
  expect(await it.survey()).toMatchObject([{ encrypted: true, problems: [] }])
  expect(files()).toEqual(before)
  await it.reopen()
  expect(await it.read()).toEqual({ offsets: range(0, 300) })
  expect(() => new SpoolKey('a password')).toThrow(/64 hexadecimal digits/)
})

test('encryption can be turned on over a spool, and a limit of 0 replays but adds nothing', async () => {
  const it = await rig()
  it.log.produceBatches(3)
  await it.fill()
  await it.reopen({ key: KEY })
  it.log.produceBatches(3)
  await it.fill()
  it.log.deleteAll()
  await it.reopen({ key: KEY, limitBytes: 0 })
  it.spool.fill([it.request()])
  expect(it.log.readers.size).toBe(0)
  expect(await it.read()).toEqual({ offsets: range(0, 60) })
})

test('the plan is kept for the next worker', async () => {
  const it = await rig()
  const plan = [{ stage: 1, topic: it.log.topic, fixedPartitions: true }]
  await it.spool.keepPlan(plan)
  await it.reopen()
  expect(it.spool.plan).toEqual(plan)
  expect(existsSync(it.folder())).toBe(false)
})
