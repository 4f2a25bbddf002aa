import type { Topology } from '../dsl/graph.ts'
import { type DecodedRecord, decodedRecords } from '../embedded/decoded-records.ts'
import { EmbeddedLog } from '../embedded/log.ts'
import { EmbeddedOutput } from '../embedded/output.ts'
import { memoryShelf } from '../embedded/shelf.ts'
import type { DeadLetter } from '../engine/ports/ledger.ts'
import { Outbox } from '../outbox/outbox.ts'
import { inputFormats, outputFormats } from '../plan/topic-formats.ts'
import { partitionOf } from '../state/partition-of.ts'
import { Span } from '../state/span.ts'
import { Crew } from './crew.ts'
import { MemoryLedger } from './edges/memory-ledger.ts'
import { TestClock } from './edges/test-clock.ts'
import type { Row } from './edges/write-buffer.ts'
import {
  type DriverOptions,
  epochOf,
  invalidInput,
  millisecondsOf,
  partitionsOf,
  type RestartOptions,
  requireKnown,
} from './options.ts'
import { encodeRecord, type TestRecord } from './records.ts'
import { storeContents } from './store-contents.ts'

const START = Date.UTC(2030, 0)
/** While time passes, routine work gets a turn each second, and later each time that this share more has passed. */
const LEAST_STRIDE_MS = 1000
const STRIDE_SHARE = 0.25

/** Runs a topology on the real engine with no servers. `testDriver` makes one. */
export class TestDriver implements AsyncDisposable {
  readonly #clock: TestClock
  readonly #log: EmbeddedLog
  readonly #ledger: MemoryLedger
  readonly #crew: Crew
  #topology: Topology
  #options: DriverOptions
  #isClosed = false

  constructor(topology: Topology, options: DriverOptions) {
    const known = ['partitions', 'now', 'workers', 'settings', 'awaitCalls', 'patience']
    requireKnown(options, known, 'the options of testDriver')
    this.#topology = topology
    this.#options = options
    this.#clock = new TestClock(epochOf(options.now ?? START, 'now'))
    this.#ledger = new MemoryLedger(this.#clock)
    this.#log = new EmbeddedLog(this.#clock, memoryShelf)
    const outlet = new Outbox({
      store: this.#ledger.outbox,
      log: new EmbeddedOutput(this.#log, (topic) => partitionsOf(options, topic)),
      clock: this.#clock.hasty,
      limitBytes: Infinity,
    })
    const servers = { clock: this.#clock, log: this.#log, ledger: this.#ledger, outlet }
    this.#crew = new Crew(servers, options)
    this.#start()
  }

  /** The clock's time, in epoch milliseconds. */
  get now(): number {
    return Math.floor(this.#clock.now())
  }

  /** Writes records to an input topic, and resolves once they have gone through every stage. */
  async send(topic: string, records: TestRecord | readonly TestRecord[]): Promise<void> {
    await this.queue(topic, records)
    await this.settle()
  }

  /** Writes records and leaves them unread, as a backlog for the next `send`, `settle` or `advance`. */
  async queue(topic: string, records: TestRecord | readonly TestRecord[]): Promise<void> {
    const formats = pick(inputFormats(this.#topology), topic, 'reads no topic')
    const partitions = this.#log.partitions(topic)
    const placed = []
    for (const record of [records].flat()) {
      const encoded = await encodeRecord(formats, record, this.now)
      const number =
        record.partition ?? (encoded.key === null ? 0 : partitionOf(new Span(encoded.key), partitions.length))
      const partition = partitions[number]
      if (partition === undefined) {
        throw invalidInput(`${topic} has no partition ${number}: give testDriver more partitions`)
      }
      placed.push({ partition, encoded })
    }
    for (const [partition, own] of Map.groupBy(placed, (each) => each.partition)) {
      partition.append(own.map(({ encoded }) => encoded))
    }
  }

  /** Resolves once nothing more can happen unless time passes. Rejects with whatever stops or pauses a worker. */
  async settle(): Promise<void> {
    if (this.#isClosed) throw invalidInput('the test driver is closed')
    await this.#crew.run()
  }

  /** Lets time pass, such as `'5m'`. Each timer fires at its own moment on the way. */
  async advance(duration: string): Promise<void> {
    const clock = this.#clock
    const start = clock.now()
    const end = start + millisecondsOf(duration, 'the time to advance')
    for (await this.settle(); clock.now() < end; await this.settle()) {
      const stride = Math.max(LEAST_STRIDE_MS, Math.floor(STRIDE_SHARE * (clock.now() - start)))
      clock.moveTo(Math.min(end, clock.nextAt, clock.now() + stride))
    }
  }

  /** The records of a topic that the topology writes with `to`, partition by partition. */
  output<V = unknown, K = string>(topic: string): DecodedRecord<K, V>[] {
    const formats = pick(outputFormats(this.#topology), topic, 'writes no topic')
    return [...decodedRecords(this.#log.partitions(topic), formats)] as DecodedRecord<K, V>[]
  }

  /** A table's rows: upserted ones in key order, and inserted ones in the order of their commits. */
  rows<R = Row>(table: string): R[] {
    return pick(this.#ledger.tables, table, 'writes no table').rows as R[]
  }

  /** The committed keys and values of a stateful step, over all partitions. */
  store<K = unknown, V = unknown>(name: string): Map<K, V> {
    const { plan, tasks } = this.#ledger
    const stores = plan.stages.flatMap(({ id, stores }) =>
      stores.map((store) => [store.name, { stage: id, id: store.id }] as const),
    )
    return storeContents(tasks, pick(new Map(stores), name, 'has no store')) as Map<K, V>
  }

  /** Every dead letter so far, with its record's bytes. */
  deadLetters(): DeadLetter[] {
    return [...this.#ledger.deadLetters]
  }

  /** Stops the workers, and starts new ones on the same topics and tables. It also ends a failure. */
  async restart(options: RestartOptions = {}): Promise<void> {
    requireKnown(options, ['loseDisk', 'topology', 'workers', 'settings'], 'the options of restart')
    if (this.#isClosed) throw invalidInput('the test driver is closed')
    const { loseDisk, topology = this.#topology, ...changes } = options
    if (topology.id !== this.#topology.id) {
      throw invalidInput(
        `${topology.id} is another application than ${this.#topology.id}: give it its own driver`,
      )
    }
    await this.#crew.stop()
    if (loseDisk) this.#crew.loseDisks()
    this.#topology = topology
    this.#options = { ...this.#options, ...changes }
    this.#start()
    await this.settle()
  }

  /** Stops the workers. Results can still be read. */
  async close(): Promise<void> {
    this.#isClosed = true
    await this.#crew.stop()
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  #start(): void {
    for (const topic of inputFormats(this.#topology).keys())
      this.#log.ensure(topic, partitionsOf(this.#options, topic))
    this.#crew.start(this.#topology, this.#options)
  }
}

/**
 * Starts a topology on empty topics and tables in memory, with a clock that stands still.
 *
 * @example
 * await using driver = await testDriver(app, { partitions: 3 })
 * await driver.send('orders', { key: 'ann', value: { cents: 250 } })
 * expect(driver.rows('totals')).toEqual([{ customer_id: 'ann', cents: 250 }])
 */
export async function testDriver(topology: Topology, options: DriverOptions = {}): Promise<TestDriver> {
  if (topology?.kind !== 'millrace.topology') throw invalidInput('testDriver needs the result of topology()')
  const driver = new TestDriver(topology, options)
  await driver.settle()
  return driver
}

function pick<T>(known: Map<string, T>, name: string, lack: string): T {
  const found = known.get(name)
  if (found !== undefined) return found
  const others = known.size === 0 ? '' : `, but it has ${[...known.keys()].join(', ')}`
  throw invalidInput(`the topology ${lack} ${name}${others}`)
}
