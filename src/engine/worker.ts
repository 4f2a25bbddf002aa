import type { Topology } from '../dsl/graph.ts'
import { Unreachable } from '../error.ts'
import { backoffMs } from '../pressure/backoff.ts'
import { Alarm } from './alarm.ts'
import { type Deployment, deploy } from './deployment.ts'
import type { Edges } from './edges.ts'
import { outcomeOfCatchingUp } from './goal.ts'
import { Loop } from './loop.ts'
import { Mirror } from './mirror.ts'
import { Notices } from './notices.ts'
import type { TaskRow } from './ports/ledger.ts'
import { Progress } from './progress.ts'
import { Roster } from './roster.ts'
import type { EngineSettings } from './settings.ts'
import { Shutdown } from './shutdown.ts'
import { Upkeep } from './upkeep.ts'

/** A worker that is told to stop hands its tasks over. One that has caught up or failed does not wait for that. */
type Ending = 'stopped' | 'finished'

/** One member of an application's group: it starts, runs the tasks that it is given, and stops. */
export class Worker {
  readonly #topology: Topology
  readonly #edges: Edges
  readonly #settings: EngineSettings
  readonly #loop: Loop
  readonly #roster: Roster
  readonly #mirror: Mirror
  readonly #notices: Notices
  readonly #progress: Progress
  readonly #retry: Alarm
  readonly #ending = Promise.withResolvers<Ending>()
  #isEnding = false
  #failure: unknown

  constructor(topology: Topology, edges: Edges, settings: EngineSettings) {
    const { clock, ledger, logger } = edges
    this.#topology = topology
    this.#edges = edges
    this.#settings = settings
    this.#retry = new Alarm(clock)
    this.#mirror = new Mirror(edges.group)
    this.#notices = new Notices(logger, clock)
    this.#progress = new Progress(logger)
    this.#loop = new Loop(clock, ledger, settings, (batch, deadLetters) => {
      this.#roster.tenures.get(batch.row.task)?.confirmed()
      this.#mirror.note(batch.row)
      this.#progress.add(batch, deadLetters)
    })
    this.#roster = new Roster(edges, this.#loop, this.#mirror, settings.queueBytes, {
      crashed: (error) => this.#end('finished', error),
      trouble: (error, task) => {
        if (settings.failFast) this.#end('finished', error)
        else this.#notices.trouble(error, { task })
      },
    })
  }

  /** Resolves once the worker has stopped. Rejects if it cannot start, or if a halt keeps it from catching up. */
  async run(): Promise<void> {
    const deployment = await Promise.race([this.#deploy(), this.#ending.promise.then(() => undefined)])
    if (deployment === undefined) return
    this.#roster.stages = deployment.stages
    const upkeep = this.#upkeep(deployment)
    this.#loop.run().catch((error) => this.#end('finished', error))
    upkeep.start()

    const ending = await this.#ending.promise
    const shutdown = new Shutdown(this.#edges, this.#roster, this.#mirror, this.#settings.shutdownMs)
    await (ending === 'stopped' ? shutdown.handOver() : shutdown.commitAndLeave())
    upkeep.stop()
    this.#loop.stop()
    this.#progress.report(this.#loop.tasks)
    if (this.#failure !== undefined) throw this.#failure
  }

  /** Hands the tasks to the other workers, if there are any, then commits and makes `run` resolve. */
  stop(): void {
    this.#end('stopped')
  }

  /** The first ending counts, and so does the first failure, even one that comes during the shutdown. */
  #end(ending: Ending, failure?: unknown): void {
    this.#isEnding = true
    this.#failure ??= failure
    this.#ending.resolve(ending)
    this.#retry.ring()
  }

  /** A server that is away is waited for. Any other failure at the start is the user's to mend. */
  async #deploy(): Promise<Deployment | undefined> {
    const { log, ledger, clock } = this.#edges
    for (let failures = 1; !this.#isEnding; failures++) {
      try {
        return await deploy(this.#topology, log, ledger)
      } catch (error) {
        if (!(error instanceof Unreachable)) throw error
        this.#notices.trouble(error)
        await this.#retry.sleep(backoffMs(failures, clock.random()))
      }
    }
    return undefined
  }

  #upkeep(deployment: Deployment): Upkeep {
    const endIfCaughtUp = (rows: TaskRow[]): void => {
      const outcome = outcomeOfCatchingUp(deployment, rows, this.#roster)
      if (outcome !== undefined && !this.#isEnding) this.#end('finished', outcome.halt)
    }
    return new Upkeep({
      ...this.#edges,
      topology: this.#topology,
      loop: this.#loop,
      roster: this.#roster,
      mirror: this.#mirror,
      progress: this.#progress,
      trouble: (error) => this.#notices.trouble(error),
      watchRows: this.#settings.untilCaughtUp ? endIfCaughtUp : undefined,
    })
  }
}
