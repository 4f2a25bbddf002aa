import { expect, test } from 'vitest'
import { EmbeddedLog } from '../../src/embedded/log.ts'
import { EmbeddedOutput } from '../../src/embedded/output.ts'
import { memoryShelf } from '../../src/embedded/shelf.ts'
import { Worker } from '../../src/engine/worker.ts'
import { json, topology, tumbling } from '../../src/index.ts'
import { Outbox } from '../../src/outbox/outbox.ts'
import { FixedGroup } from '../../src/testing/edges/fixed-group.ts'
import { MemoryDisks } from '../../src/testing/edges/memory-disks.ts'
import { MemoryLedger } from '../../src/testing/edges/memory-ledger.ts'
import { TestClock } from '../../src/testing/edges/test-clock.ts'
import { microtasksDone } from '../../src/testing/microtasks.ts'
import { settingsOf } from '../../src/testing/options.ts'
import { recordingLogger } from '../kafka/recording-logger.ts'

const MINUTE = 60_000

/** An application on two partitions, which is run until caught up again and again, on a fake clock. */
function scheduled(define) {
  const clock = new TestClock(Date.UTC(2030, 0))
  const [log, ledger] = [new EmbeddedLog(clock, memoryShelf), new MemoryLedger(clock)]
  const partitions = log.ensure('in', 2)
  const output = new EmbeddedOutput(log, () => 2)
  const outlet = new Outbox({ store: ledger.outbox, log: output, clock, limitBytes: Infinity })
  const app = topology('job', (t) =>
    define(t.stream('in', { value: json() })).insert('out', { row: (n) => ({ n }) }),
  )
  return {
    ledger,
    wait: (ms) => clock.moveTo(clock.now() + ms),
    results: () => ledger.tables.get('out').rows.map(({ n }) => n),
    send(partition, ...times) {
      const record = (timestamp) => ({ key: Buffer.from('k'), value: Buffer.from(`${timestamp}`), timestamp })
      partitions[partition].append(times.map(record))
    },
    /** Gives how long the run took, and its error. One that takes ten minutes is stopped. */
    async run() {
      const own = { group: new FixedGroup(0, 1), disks: new MemoryDisks(), logger: recordingLogger().logger }
      const settings = { ...settingsOf({}), untilCaughtUp: true, failFast: false }
      const worker = new Worker(app, { log, ledger, outlet, clock, ...own }, settings)
      const start = clock.now()
      let ended: object | undefined
      const end = (error) => {
        ended = { ms: clock.now() - start, error }
      }
      worker.run().then(end, end)
      for (await microtasksDone(); ended === undefined; await microtasksDone()) {
        if (clock.now() - start > 10 * MINUTE) worker.stop()
        if (!clock.step()) clock.moveTo(Math.min(clock.nextAt, clock.now() + 1000))
      }
      return ended
    },
  }
}

const finals = (stream) =>
  stream
    .groupBy('all', () => 'all')
    .windowedBy(tumbling('10m', { grace: '0s' }))
    .count('counts')
    .finals()
    .toStream()

test('an empty partition delays finals until it is idle, and only in the first run', async () => {
  const job = scheduled(finals)
  job.send(0, 0, 1, 20 * MINUTE)
  expect((await job.run()).ms).toBeGreaterThanOrEqual(MINUTE)
  expect(job.results()).toEqual([2])
  job.send(0, 40 * MINUTE)
  expect((await job.run()).ms).toBeLessThan(10_000)
  expect(job.results()).toEqual([2, 1])
})

test('a run waits for no partition that has just had records, and a later run sends what the quiet has closed', async () => {
  const job = scheduled(finals)
  for (const partition of [0, 1]) job.send(partition, 0)
  expect((await job.run()).ms).toBeLessThan(10_000)
  expect(job.results()).toEqual([])
  job.wait(60 * MINUTE)
  expect((await job.run()).ms).toBeLessThan(10_000)
  expect(job.results()).toEqual([2])
})

test('a run on topics with no record at all does not wait', async () => {
  expect((await scheduled(finals).run()).ms).toBeLessThan(10_000)
})

test('a last call that fails for no known cause ends the run, and the next run decides it', async () => {
  const job = scheduled((stream) =>
    stream.mapAsync('ask', async (n) => (n === 13 ? Promise.reject(new Error()) : n), {
      orderBy: () => null,
    }),
  )
  job.send(0, 13)
  expect((await job.run()).error).toMatchObject({ code: 'CALLS_UNDECIDED' })
  expect(job.ledger.deadLetters).toEqual([])
  job.send(0, 14)
  expect((await job.run()).error).toBeUndefined()
  expect([job.results(), job.ledger.deadLetters.length]).toEqual([[14], 1])
})

test('a run waits for a service that says it is down', async () => {
  const job = scheduled((stream) => stream.mapAsync('ask', () => Promise.reject({ status: 503 })))
  job.send(0, 1)
  const { ms, error } = await job.run()
  expect([ms >= 10 * MINUTE, error]).toEqual([true, undefined])
})
