import type { Topology } from '../dsl/graph.ts'
import { Halt, Unreachable } from '../error.ts'
import { backoffMs } from '../pressure/backoff.ts'
import { Alarm } from './alarm.ts'
import { Chores } from './chores.ts'
import { type Deployment, deploy } from './deployment.ts'
import type { Edges } from './edges.ts'
import { unfinishedTasks } from './goal.ts'
import { Loop } from './loop.ts'
import { Mirror } from './mirror.ts'
import { Notices } from './notices.ts'
import type { TaskRow } from './ports/ledger.ts'
import { Progress } from './progress.ts'
import { Roster } from './roster.ts'
import type { EngineSettings } from './settings.ts'

const BEAT_MS = 1000
/** How often task rows are read while a task is changing hands or the end is awaited, and at other times. */
const EAGER_CHECK_MS = 100
const CHECK_MS = 5000
const REPORT_MS = 10_000
/** The part of the shutdown time that others get to take over. The rest is for the last commit. */
const HANDOVER_SHARE = 0.8
const LAST_MIRROR_TRIES = 10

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
  readonly #chores: Chores
  readonly #alarm: Alarm
  readonly #ending = Promise.withResolvers<void>()
  #end: { handOver: boolean; failure?: unknown } | undefined

  constructor(topology: Topology, edges: Edges, settings: EngineSettings) {
    const { clock, ledger, logger } = edges
    this.#topology = topology
    this.#edges = edges
    this.#settings = settings
    this.#alarm = new Alarm(clock)
    this.#mirror = new Mirror(edges.group)
    this.#notices = new Notices(logger, clock)
    this.#progress = new Progress(logger)
    this.#chores = new Chores(clock, (error) => this.#notices.trouble(error))
    this.#loop = new Loop(clock, ledger, settings, (batch, deadLetters) => {
      this.#roster.tenures.get(batch.row.task)?.confirmed()
      this.#mirror.note(batch.row)
      this.#progress.add(batch, deadLetters)
    })
    this.#roster = new Roster(edges, this.#loop, this.#mirror, settings.queueBytes, {
      closed: () => this.#alarm.ring(),
      crashed: (error) => this.#finish(error),
      trouble: (error, task) => {
        if (settings.failFast) this.#finish(error)
        else this.#notices.trouble(error, { task })
      },
    })
  }

  /** Resolves once the worker has stopped. Rejects if it cannot start, or if a halt keeps it from catching up. */
  async run(): Promise<void> {
    const deployment = await Promise.race([this.#deploy(), this.#ending.promise])
    if (!deployment) return
    this.#loop.run().catch((error) => this.#finish(error))
    this.#join(deployment)
    await this.#ending.promise
    await this.#shutDown()
    if (this.#end!.failure !== undefined) throw this.#end!.failure
  }

  /** Hands the tasks to the other workers, if there are any, then commits and makes `run` resolve. */
  stop(): void {
    this.#end ??= { handOver: true }
    this.#ending.resolve()
    this.#alarm.ring()
  }

  #finish(failure?: unknown): void {
    this.#end ??= { handOver: false, failure }
    this.stop()
  }

  /** A server that is away is waited for. Any other failure at the start is the user's to mend. */
  async #deploy(): Promise<Deployment | undefined> {
    const { log, ledger, clock } = this.#edges
    for (let failures = 1; this.#end === undefined; failures++) {
      try {
        return await deploy(this.#topology, log, ledger)
      } catch (error) {
        if (!(error instanceof Unreachable)) throw error
        this.#notices.trouble(error)
        await this.#alarm.sleep(backoffMs(failures, clock.random()))
      }
    }
    return undefined
  }

  #join(deployment: Deployment): void {
    const { group } = this.#edges
    const roster = this.#roster
    roster.stages = deployment.stages
    const isEager = (): boolean =>
      this.#settings.untilCaughtUp || this.#end !== undefined || roster.isHandingOver
    const check = this.#chores.repeat(
      () => (isEager() ? EAGER_CHECK_MS : CHECK_MS),
      () => this.#check(deployment),
    )
    this.#chores.every(BEAT_MS, () => this.#beat())
    this.#chores.every(BEAT_MS, () => this.#mirror.send())
    this.#chores.every(REPORT_MS, () => this.#report())
    this.#chores.every(CHECK_MS, () => this.#followPartitions())
    group.join(roster.offer(), (tasks) => {
      roster.assign(tasks)
      this.#beat()
      check.ring()
    })
    this.#ending.promise.then(() => check.ring())
  }

  #beat(): void {
    this.#edges.group.alive()
    this.#edges.group.update(this.#roster.offer())
  }

  #report(): void {
    this.#progress.report(this.#loop.tasks.reduce((lag, task) => lag + task.lag, 0))
  }

  async #check(deployment: Deployment): Promise<void> {
    const rows = await this.#roster.check()
    if (this.#settings.untilCaughtUp) this.#finishIfCaughtUp(deployment, rows)
  }

  /** A halt ends the wait too, once this worker's other tasks are done. */
  #finishIfCaughtUp(deployment: Deployment, rows: TaskRow[]): void {
    const unfinished = new Set(unfinishedTasks(deployment, rows))
    const own = [...this.#roster.tenures].filter(([, tenure]) => tenure.isAssigned)
    const halt = own.find(([, tenure]) => tenure.trouble instanceof Halt)?.[1].trouble
    const isDone = own.every(
      ([task, tenure]) => tenure.trouble instanceof Halt || (tenure.isRunning && !unfinished.has(task)),
    )
    if (this.#roster.hasJoined && isDone && (halt !== undefined || unfinished.size === 0)) this.#finish(halt)
  }

  /** Deploys again when a topic has another partition count than the plan, which may then follow it. */
  async #followPartitions(): Promise<void> {
    const { log, ledger } = this.#edges
    for (const { source, plan } of this.#roster.stages) {
      if ((await log.describe(source.topic)).partitions === plan.partitions) continue
      this.#roster.stages = (await deploy(this.#topology, log, ledger)).stages
      return
    }
  }

  async #shutDown(): Promise<void> {
    const { group, clock, logger } = this.#edges
    const { shutdownMs } = this.#settings
    const start = clock.now()
    const handOver = this.#end!.handOver && (await group.hasOthers())
    if (handOver) {
      logger.info({}, 'handing tasks to the other workers')
      await this.#mirror.send()
      await group.leave()
      this.#roster.assign([])
      await this.#untilClosed(start + HANDOVER_SHARE * shutdownMs, () => group.hasOthers())
    }
    this.#roster.stop()
    await this.#untilClosed(start + shutdownMs, async () => true)
    this.#chores.stop()
    this.#loop.stop()
    this.#report()
    if (this.#roster.tenures.size > 0) {
      for (const task of this.#loop.tasks) task.end(undefined)
      logger.warn({}, 'out of time: what is not committed will be processed again')
    }
    // Having left, it may write offsets only to a group that has emptied meanwhile.
    if (handOver) return void (await this.#mirror.send())
    // Other workers that finish at the same moment make the group rebalance, and it then takes no offsets.
    for (let tries = 1; !(await this.#mirror.send()) && tries < LAST_MIRROR_TRIES; tries++) {
      if (clock.now() >= start + shutdownMs) break
      await this.#alarm.sleep(2 * EAGER_CHECK_MS)
    }
    await group.leave()
  }

  async #untilClosed(deadline: number, isWorthWaiting: () => Promise<boolean>): Promise<void> {
    const isOpen = (): boolean => this.#roster.tenures.size > 0 && this.#edges.clock.now() < deadline
    while (isOpen() && (await isWorthWaiting())) await this.#alarm.sleep(2 * EAGER_CHECK_MS)
  }
}
