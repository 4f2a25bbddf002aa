import { onTestFinished } from 'vitest'
import { EmbeddedLog } from '../../src/embedded/log.ts'
import { EmbeddedOutput } from '../../src/embedded/output.ts'
import { memoryShelf } from '../../src/embedded/shelf.ts'
import { systemClock } from '../../src/engine/system-clock.ts'
import { Worker } from '../../src/engine/worker.ts'
import { runFeed } from '../../src/feeds/run-feed.ts'
import { topology } from '../../src/index.ts'
import { Outbox } from '../../src/outbox/outbox.ts'
import { FixedGroup } from '../../src/testing/edges/fixed-group.ts'
import { MemoryDisks } from '../../src/testing/edges/memory-disks.ts'
import { MemoryLedger } from '../../src/testing/edges/memory-ledger.ts'
import { settingsOf } from '../../src/testing/options.ts'
import { recordsOf } from '../kafka/records-of.ts'

/** Feeds do real I/O, so time must pass by itself. It passes this many times as fast. */
const HASTE = 10

/** Real workers with real feeds, one after another, on a log and a ledger in memory. Feeds write to `items`. */
export function feedRig() {
  const origin = systemClock.now()
  const clock = {
    ...systemClock,
    now: () => origin + (systemClock.now() - origin) * HASTE,
    after: (ms, action) => systemClock.after(ms / HASTE, action),
  }
  const ledger = new MemoryLedger(clock)
  const log = new EmbeddedLog(clock, memoryShelf)
  const output = new EmbeddedOutput(log, () => 1)
  const lines = []
  const note = (fields, message) => void lines.push(`${message} ${JSON.stringify(fields)}`)
  const logger = { debug() {}, info: note, warn: note, error: note }

  function start(define, settings = {}) {
    const outlet = new Outbox({ store: ledger.outbox, log: output, clock, limitBytes: 2 ** 26 })
    const own = { group: new FixedGroup(0, 1), disks: new MemoryDisks(), outlet }
    const edges = { ...own, log, ledger, runFeed, clock, logger }
    const calm = { failFast: false, slowCommitMs: Infinity }
    const worker = new Worker(topology('shop', define), edges, { ...settingsOf({}), ...calm, ...settings })
    const ended = worker.run()
    const stop = () => {
      worker.stop()
      return ended.catch(() => {})
    }
    onTestFinished(stop)
    return { ended, stop }
  }

  function records() {
    const [partition] = log.ensure('items', 1)
    const all = []
    while (all.length < partition.end)
      for (const record of recordsOf(partition.batchAt(all.length))) all.push(record)
    return all
  }

  return {
    clock,
    ledger,
    output,
    lines,
    start,
    records,
    values: () => records().map(({ value }) => JSON.parse(value)),
    catchUp: (define, settings?) => start(define, { untilCaughtUp: true, ...settings }).ended,
  }
}

export const upTo = (end, start = 0) => Array.from({ length: end - start }, (_, i) => start + i)
