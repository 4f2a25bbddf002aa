import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Topology } from '../../src/dsl/graph.ts'
import { EmbeddedLog } from '../../src/embedded/log.ts'
import { LoneGroup } from '../../src/embedded/lone-group.ts'
import { EmbeddedOutput } from '../../src/embedded/output.ts'
import { memoryShelf } from '../../src/embedded/shelf.ts'
import { Worker } from '../../src/engine/worker.ts'
import type { OutputRecord } from '../../src/kafka/record-batch/encode.ts'
import { Outbox } from '../../src/outbox/outbox.ts'
import { inputFormats } from '../../src/plan/topic-formats.ts'
import { Slot } from '../../src/state/lmdb/slot.ts'
import { MemoryLedger } from '../../src/testing/edges/memory-ledger.ts'
import { TestClock } from '../../src/testing/edges/test-clock.ts'
import { microtasksDone } from '../../src/testing/microtasks.ts'
import { settingsOf } from '../../src/testing/options.ts'
import { eventually } from '../../test/support/eventually.ts'

/** After every record, even one of 100,000 days in a row. */
const NOW = Date.UTC(3000, 0)
const LOGGER = { debug() {}, info() {}, warn: console.error, error: console.error }

/** The real engine and LMDB on one partition, with topics and the changelog in memory. */
export class Rig implements AsyncDisposable {
  readonly #clock = new TestClock(NOW)
  readonly #log = new EmbeddedLog(this.#clock, memoryShelf)
  readonly #ledger = new MemoryLedger(this.#clock)
  readonly #dir = mkdtempSync(join(tmpdir(), 'millrace-bench-'))
  readonly #worker: Worker
  readonly #ended: Promise<unknown>
  #hasEnded = false

  constructor(topology: Topology, cacheMemory: string) {
    const [clock, log, ledger] = [this.#clock, this.#log, this.#ledger]
    for (const topic of inputFormats(topology).keys()) log.ensure(topic, 1)
    const output = new EmbeddedOutput(log, () => 1)
    const outlet = new Outbox({ store: ledger.outbox, log: output, clock: clock.hasty, limitBytes: Infinity })
    const disks = new Slot(this.#dir, topology.id, LOGGER)
    const edges = { clock, log, ledger, outlet, disks, group: new LoneGroup(), logger: LOGGER }
    this.#worker = new Worker(topology, edges, settingsOf({ settings: { cacheMemory } }))
    this.#ended = this.#worker.run().finally(() => {
      this.#hasEnded = true
    })
  }

  /** Runs these records through every stage, and gives the CPU time in microseconds. */
  async time(topic: string, records: OutputRecord[]): Promise<number> {
    await this.#settle()
    const partition = this.#log.partitions(topic)[0]!
    for (let at = 0; at < records.length; at += 1000) partition.append(records.slice(at, at + 1000))
    const before = process.threadCpuUsage()
    await this.#settle()
    const { user, system } = process.threadCpuUsage(before)
    const [deadLetter] = this.#ledger.deadLetters
    if (deadLetter) throw new Error(`A record was refused: ${deadLetter.reason}`)
    return user + system
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#worker.stop()
    await eventually(() => this.#settle().then(() => this.#hasEnded))
    await this.#ended
    rmSync(this.#dir, { recursive: true })
  }

  async #settle(): Promise<void> {
    do await microtasksDone()
    while (this.#clock.step())
  }
}
