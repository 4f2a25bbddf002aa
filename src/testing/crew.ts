import { setImmediate } from 'node:timers/promises'
import type { Topology } from '../dsl/graph.ts'
import type { Edges } from '../engine/edges.ts'
import type { Logger } from '../engine/ports/logger.ts'
import { Worker } from '../engine/worker.ts'
import { FixedGroup } from './edges/fixed-group.ts'
import { MemoryDisks } from './edges/memory-disks.ts'
import type { TestClock } from './edges/test-clock.ts'
import { settingsOf, type WorkerOptions, workersOf } from './options.ts'

/** How many steps are taken before the test's own timers, such as its time limit, get a turn. */
const STEPS_PER_TURN = 2000
/** More than any worker rests between two commits. */
const REST_MS = 50

const SILENT: Logger = { debug() {}, info() {}, warn() {}, error() {} }

/** The edges that all workers share. */
export type Servers = Omit<Edges, 'group' | 'disks' | 'logger' | 'clock'> & { clock: TestClock }

/** The workers of a test, with their disks. They run only inside these methods. */
export class Crew {
  readonly #servers: Servers
  readonly #running = new Set<Worker>()
  #disks: MemoryDisks[] = []
  #failure: { error: unknown } | undefined
  #steps = 0

  constructor(servers: Servers) {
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
    const { clock } = this.#servers
    await this.#drain()
    while (clock.nextAt <= clock.now() + REST_MS) {
      clock.moveTo(clock.nextAt)
      await this.#drain()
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

  async #drain(): Promise<void> {
    do {
      if (++this.#steps % STEPS_PER_TURN === 0) await setImmediate()
      await Promise.resolve()
      // A tick that is queued from a microtask runs once no microtask is left.
      await new Promise((resolve) => process.nextTick(resolve))
    } while (this.#servers.clock.step())
  }
}
