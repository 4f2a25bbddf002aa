import { setImmediate, setTimeout as sleep } from 'node:timers/promises'
import type { Topology } from '../dsl/graph.ts'
import type { Edges } from '../engine/edges.ts'
import type { Logger } from '../engine/ports/logger.ts'
import { Worker } from '../engine/worker.ts'
import { MillraceError } from '../error.ts'
import { FixedGroup } from './edges/fixed-group.ts'
import { MemoryDisks } from './edges/memory-disks.ts'
import type { TestClock } from './edges/test-clock.ts'
import { microtasksDone } from './microtasks.ts'
import { type DriverOptions, millisecondsOf, settingsOf, type WorkerOptions, workersOf } from './options.ts'

/** How many steps are taken before the test's own timers, such as its time limit, get a turn. */
const STEPS_PER_TURN = 2000

const SILENT: Logger = { debug() {}, info() {}, warn() {}, error() {} }

/** The edges that all workers share. */
export type Servers = Omit<Edges, 'group' | 'disks' | 'logger' | 'clock'> & { clock: TestClock }

/** The workers of a test, with their disks. They run only inside these methods. */
export class Crew {
  readonly #servers: Servers
  readonly #awaitsCalls: boolean
  readonly #patienceMs: number
  readonly #running = new Set<Worker>()
  #disks: MemoryDisks[] = []
  #failure: { error: unknown } | undefined
  #steps = 0

  constructor(servers: Servers, { awaitCalls = true, patience = '4s' }: DriverOptions) {
    this.#awaitsCalls = awaitCalls
    this.#patienceMs = millisecondsOf(patience, 'patience')
    this.#servers = servers
  }

  start(topology: Topology, options: WorkerOptions): void {
    const [count, settings] = [workersOf(options), settingsOf(options)]
    this.#failure = undefined
    for (let index = 0; index < count; index++) {
      this.#disks[index] ??= new MemoryDisks()
      const own = { group: new FixedGroup(index, count), disks: this.#disks[index]!, logger: SILENT }
      const worker = new Worker(topology, { ...this.#servers, ...own }, settings)
      this.#running.add(worker)
      const fail = (error: unknown): void => {
        this.#failure ??= { error }
      }
      void worker
        .run()
        .catch(fail)
        .then(() => this.#running.delete(worker))
    }
  }

  loseDisks(): void {
    this.#disks = []
  }

  /** Runs all that can run at this moment. Throws what has stopped a worker, now or earlier. */
  async run(): Promise<void> {
    await this.#drain()
    for (let waitedSince = performance.now(); this.#isWaiting(); ) {
      if (performance.now() - waitedSince > this.#patienceMs) throw stalled(this.#patienceMs)
      await sleep(1)
      if (await this.#drain()) waitedSince = performance.now()
    }
    if (this.#failure !== undefined) throw this.#failure.error
  }

  /** Time passes only if a worker has to wait for its shutdown time to run out. */
  async stop(): Promise<void> {
    const { clock } = this.#servers
    for (const worker of this.#running) worker.stop()
    for (await this.#drain(); this.#running.size > 0 && clock.nextAt < Infinity; await this.#drain()) {
      clock.moveTo(clock.nextAt)
    }
  }

  #isWaiting(): boolean {
    return (
      this.#awaitsCalls &&
      this.#failure === undefined &&
      this.#running.values().some((worker) => worker.outsideWaits > 0)
    )
  }

  /** Returns whether there was anything to do. */
  async #drain(): Promise<boolean> {
    const before = this.#steps
    for (await microtasksDone(); this.#servers.clock.step(); await microtasksDone()) {
      if (++this.#steps % STEPS_PER_TURN === 0) await setImmediate()
    }
    return this.#steps > before
  }
}

function stalled(patienceMs: number): MillraceError {
  return new MillraceError(
    'TEST_STALLED',
    `an async call has not ended in ${patienceMs} ms of real time. If the test is to end it, or to let it time out, ` +
      'give testDriver { awaitCalls: false }. If it is only slow, raise patience',
  )
}
