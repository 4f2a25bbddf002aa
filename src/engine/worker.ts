import type { Topology } from '../dsl/graph.ts'
import { Unreachable } from '../error.ts'
import type { CallFigures } from '../operators/async/figures.ts'
import { Pools } from '../operators/async/pools.ts'
import { backoffMs } from '../pressure/backoff.ts'
import type { Condition } from '../pressure/condition.ts'
import { Retries } from '../pressure/retries.ts'
import { Throttle } from '../pressure/throttle.ts'
import type { Tuning } from '../pressure/tuning.ts'
import { Alarm } from './alarm.ts'
import { Committer } from './committer.ts'
import { type Deployment, deploy } from './deployment.ts'
import type { Edges } from './edges.ts'
import { type Figures, gatherFigures } from './figures/figures.ts'
import { Goal } from './goal.ts'
import { Governor } from './governor.ts'
import { Loop } from './loop.ts'
import { Mirror } from './mirror.ts'
import { Notices } from './notices.ts'
import type { TaskRow } from './ports/ledger.ts'
import { Progress } from './progress.ts'
import { Roster } from './roster.ts'
import type { EngineSettings } from './settings.ts'
import { Shutdown } from './shutdown.ts'
import { SpoolUpkeep } from './spool-upkeep.ts'
import { Spooling } from './spooling.ts'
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
  readonly #pools: Pools
  readonly #mirror: Mirror
  readonly #notices: Notices
  readonly #progress: Progress
  readonly #governor: Governor
  readonly #upkeep: Upkeep
  readonly #spooling: Spooling | undefined
  readonly #spoolUpkeep: SpoolUpkeep | undefined
  readonly #throttle: Throttle
  readonly #retry: Alarm
  readonly #ending = Promise.withResolvers<Ending>()
  #isEnding = false
  #failure: unknown

  constructor(topology: Topology, edges: Edges, settings: EngineSettings) {
    const { clock, logger, meter } = edges
    this.#topology = topology
    this.#edges = edges
    this.#settings = settings
    this.#retry = new Alarm(clock)
    this.#mirror = new Mirror(edges.group)
    this.#notices = new Notices(logger, clock)
    this.#progress = new Progress(logger)
    const spooling = edges.spool && new Spooling(edges.spool, edges)
    this.#spooling = spooling
    const throttle = new Throttle(settings)
    this.#throttle = throttle
    const retries = new Retries(settings)
    const committer = new Committer(edges, settings, (batch, deadLetters) => {
      this.#roster.tenures.get(batch.row.task)?.confirmed()
      this.#governor.wrote()
      this.#mirror.note(batch.row)
      spooling?.confirm(batch.row)
      this.#progress.add(batch, deadLetters)
    })
    const loop = new Loop(clock, settings, committer, throttle, meter)
    this.#loop = loop
    const trouble = (error: unknown): void => this.#notices.trouble(error)
    this.#pools = new Pools({ clock, retries, trouble })
    const parts = { ...edges, settings, loop, retries, pools: this.#pools, mirror: this.#mirror }
    this.#roster = new Roster(parts, {
      crashed: (error) => this.#end('finished', error),
      trouble: (error, task) => {
        meter?.countError('errors', error)
        if (settings.failFast) this.#end('finished', error)
        else this.#notices.trouble(error, { task })
        this.#governor.failed(error)
      },
    })
    const host = { ...parts, topology, roster: this.#roster, trouble }
    this.#governor = new Governor({ ...host, throttle })
    this.#spoolUpkeep = spooling && new SpoolUpkeep({ ...host, spooling })
    if (this.#spoolUpkeep) this.#spoolUpkeep.isHeldUp = (task) => this.#governor.isHeldUp(task)
    this.#upkeep = new Upkeep({
      ...host,
      spooling,
      progress: this.#progress,
      deploy: async () => {
        const deployment = await this.#deploy()
        this.#roster.deploy(deployment.stages)
        return deployment
      },
    })
  }

  /** Its state under pressure, and the cause. */
  get condition(): Condition {
    return this.#governor.condition
  }

  /** How each `mapAsync` stands. */
  get calls(): CallFigures[] {
    return this.#pools.figures
  }

  /** How it stands now, as plain data. */
  figures(): Figures {
    const { meter, clock } = this.#edges
    const { condition, calls } = this
    const parts = { roster: this.#roster, throttle: this.#throttle, meter }
    return gatherFigures({ ...parts, condition, calls, isEnding: this.#isEnding, now: clock.now() })
  }

  /** How many promises of user code its tasks wait for. */
  get outsideWaits(): number {
    return this.#loop.tasks.reduce((sum, task) => sum + task.outsideWaits, 0)
  }

  /** Resolves once the worker has stopped. Rejects if it cannot start, or if a halt keeps it from catching up. */
  async run(): Promise<void> {
    void this.#start().catch((error) => this.#end('finished', error))
    const ending = await this.#ending.promise
    if (this.#upkeep.hasJoined) {
      const shutdown = new Shutdown(this.#edges, this.#roster, this.#mirror, this.#settings.shutdownMs)
      await (ending === 'stopped' ? shutdown.handOver() : shutdown.commitAndLeave())
    }
    this.#upkeep.stop()
    this.#governor.stop()
    this.#spoolUpkeep?.stop()
    this.#loop.stop()
    this.#progress.report(this.#loop.tasks)
    if (this.#failure !== undefined) throw this.#failure
  }

  /** Replaces its last tuning. */
  tune({ batchSize, rates = {} }: Tuning): void {
    this.#throttle.fixedRecords = batchSize
    this.#loop.setRates(new Map(Object.entries(rates)))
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

  async #start(): Promise<void> {
    const deployment = await this.#deployOnceReachable()
    if (deployment === undefined || this.#isEnding) return
    const goal = new Goal(
      deployment,
      { ...this.#edges, roster: this.#roster, loop: this.#loop, pools: this.#pools },
      this.#settings,
    )
    const endIfCaughtUp = async (rows: TaskRow[]): Promise<void> => {
      const outcome = await goal.look(rows)
      if (outcome !== undefined && !this.#isEnding) this.#end('finished', outcome.halt)
    }
    this.#loop.run().catch((error) => this.#end('finished', error))
    this.#roster.deploy(deployment.stages)
    this.#governor.start()
    this.#spoolUpkeep?.start()
    this.#upkeep.start(deployment, this.#settings.untilCaughtUp ? endIfCaughtUp : undefined)
  }

  /** A server that is away is waited for, and input is spooled meanwhile. Any other failure is the user's to mend. */
  async #deployOnceReachable(): Promise<Deployment | undefined> {
    for (let failures = 1; !this.#isEnding; failures++) {
      try {
        return await this.#deploy()
      } catch (error) {
        if (this.#isEnding) break
        if (!(error instanceof Unreachable)) throw error
        this.#notices.trouble(error)
        this.#spoolUpkeep?.start()
        if (this.#spooling?.stages.length) this.#upkeep.join()
        await this.#retry.sleep(backoffMs(failures, this.#edges.clock.random()))
      }
    }
    return undefined
  }

  async #deploy(): Promise<Deployment> {
    const deployment = await deploy(this.#topology, this.#edges)
    // No task may open before it is known whether it is paused.
    if (!this.#roster.isDeployed) this.#roster.hold(await this.#edges.ledger.holds())
    await this.#spooling?.deployed(deployment)
    return deployment
  }
}
