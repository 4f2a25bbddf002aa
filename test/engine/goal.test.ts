import { expect, test, vi } from 'vitest'
import { Halt } from '../../src/error.ts'
import { holdReplies, rig } from './rig.ts'

const UNTIL_CAUGHT_UP = { untilCaughtUp: true }

test('input that keeps coming does not keep a worker from ending', async () => {
  const { make, produce, world, committed } = rig()
  produce(50)
  const worker = make(UNTIL_CAUGHT_UP).run()
  for (let ms = 0; ms < 5000 && worker.ended === undefined; ms += 2) {
    produce(1)
    await world.run(2)
  }

  expect(worker.ended).toMatchObject({ error: undefined })
  expect(committed()).toBeGreaterThanOrEqual(50)
})

test('empty topics are caught up with', async () => {
  const { make, until } = rig(3)
  const worker = make(UNTIL_CAUGHT_UP).run()

  await until(() => worker.ended !== undefined, 2000)
  expect(worker.ended.error).toBeUndefined()
})

test("a worker that has finished its own task waits for another's", async () => {
  const { make, produce, world, until, committed } = rig(2)
  produce(5, 0)
  produce(5, 1)
  const slow = make()
  const release = holdReplies(slow.ledger, 'claim')
  slow.run()
  await until(release.isAsked)
  const quick = make(UNTIL_CAUGHT_UP).run()
  await world.run(5000)
  expect([committed(0) + committed(1), quick.ended]).toEqual([5, undefined])

  release()
  await until(() => quick.ended !== undefined)
  expect(committed(0) + committed(1)).toBe(10)
})

test("a halt is thrown, but only once the worker's other tasks are finished", async () => {
  const { make, produce, world, until, committed, coordinator } = rig(2)
  produce(5, 0)
  produce(5, 1)
  const halt = new Halt('OFFSET_OUT_OF_RANGE', 'input is gone')
  const worker = make(UNTIL_CAUGHT_UP)
  const read = worker.log.read.bind(worker.log)
  vi.spyOn(worker.log, 'read').mockImplementation((request, inbox) => {
    if (request.partition === 1) return read(request, inbox)
    worker.process.after(1, () => inbox.fail(halt))
    return { wake() {}, close() {} }
  })
  worker.run()
  await until(() => coordinator.members.size === 1)
  world.begin('log outage', 5000)
  await world.run(4000)
  expect([worker.halts.mock.calls.length, committed(1), worker.ended]).toEqual([1, 0, undefined])

  await until(() => worker.ended !== undefined)
  expect([worker.ended.error, committed(1)]).toEqual([halt, 5])
})
