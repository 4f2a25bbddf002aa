import type { Alarm } from './alarm.ts'
import { Chores } from './chores.ts'
import { type Deployment, hasOtherPartitions } from './deployment.ts'
import type { Edges } from './edges.ts'
import type { Loop } from './loop.ts'
import type { Mirror } from './mirror.ts'
import type { Offer } from './ports/group.ts'
import type { TaskRow } from './ports/ledger.ts'
import type { Progress } from './progress.ts'
import { Purger } from './purger.ts'
import type { Roster } from './roster.ts'
import type { EngineSettings } from './settings.ts'
import type { Spooling } from './spooling.ts'
import { lookForQuiet } from './time/quiet.ts'
import { Trimmer } from './trimmer.ts'

const BEAT_MS = 1000
/** How often task rows are read while a task is changing hands or the end is awaited, and at other times. */
const EAGER_CHECK_MS = 100
const CHECK_MS = 5000
const QUIET_MS = 200
const PURGE_MS = 30_000
/** As a Java producer does, it takes a while to start on partitions that are added to an output topic. */
const DESTINATIONS_MS = 60_000
const REPORT_MS = 10_000
const MIRROR_AGAIN_MS = 30_000

/** What upkeep gets from its worker. */
export interface UpkeepHost extends Edges {
  settings: EngineSettings
  loop: Loop
  roster: Roster
  mirror: Mirror
  progress: Progress
  spooling: Spooling | undefined
  trouble: (error: unknown) => void
  deploy: () => Promise<Deployment>
}

type WatchRows = (rows: TaskRow[]) => Promise<void>

/** What a worker does beside its tasks: it keeps the group informed, and watches the ledger and the topics. */
export class Upkeep {
  readonly #host: UpkeepHost
  readonly #chores: Chores
  #hasJoined = false
  #deployment: Deployment | undefined

  constructor(host: UpkeepHost) {
    this.#host = host
    this.#chores = new Chores(host.clock, host.trouble)
  }

  get hasJoined(): boolean {
    return this.#hasJoined
  }

  /** Joins the group, unless it has. Before a deployment, it offers the stages of the last one in its slot. */
  join(): void {
    const { group, roster } = this.#host
    if (this.#hasJoined) return
    this.#hasJoined = true
    this.#chores.every(BEAT_MS, () => this.#beat())
    group.join(this.#offer(), (tasks) => roster.assign(tasks))
  }

  /** For after the deployment. If `watchRows` is given, task rows are read often, and it sees each reading. */
  start(deployment: Deployment, watchRows: WatchRows | undefined): void {
    this.#deployment = deployment
    const { roster, mirror, progress, loop } = this.#host
    const check = this.#watchLedger(watchRows)
    this.#chores.every(BEAT_MS, () => mirror.send())
    this.#chores.every(MIRROR_AGAIN_MS, () => this.#mirrorAgain())
    this.#chores.every(REPORT_MS, () => progress.report(loop.tasks))
    this.#chores.every(CHECK_MS, () => this.#followPartitions())
    if (deployment.stages.some(({ usesTime }) => usesTime))
      this.#chores.every(QUIET_MS, () => this.#lookForQuiet())
    if (deployment.stages.some(({ plan }) => plan.hasOutput))
      this.#chores.every(CHECK_MS, () => this.#reviewOutbox())
    const purger = new Purger(this.#host.outlet)
    this.#chores.every(PURGE_MS, () => purger.purge(loop.tasks))
    this.#chores.every(DESTINATIONS_MS, () => this.#followDestinations())
    const trimmer = new Trimmer(
      this.#host.ledger,
      deployment.stages.flatMap(({ sinks }) => sinks),
      this.#host.settings.deadLetterKeepMs,
    )
    if (trimmer.hasWork)
      this.#chores.repeat(
        () => trimmer.pauseMs,
        () => trimmer.trim(),
      )
    roster.onAssigned = () => {
      this.#beat()
      check.ring()
    }
    if (this.#hasJoined) roster.onAssigned()
    else this.join()
  }

  stop(): void {
    this.#chores.stop()
  }

  #watchLedger(watchRows: WatchRows | undefined): Alarm {
    const { roster, spooling } = this.#host
    return this.#chores.repeat(
      () => (watchRows || roster.isHandingOver ? EAGER_CHECK_MS : CHECK_MS),
      async () => {
        const rows = await roster.check()
        for (const row of rows) spooling?.confirm(row)
        await watchRows?.(rows)
      },
    )
  }

  #beat(): void {
    const { group } = this.#host
    group.alive()
    group.update(this.#offer())
  }

  #offer(): Offer {
    const { roster, spooling } = this.#host
    const offer = roster.offer()
    if (spooling === undefined) return { ...offer, onlyCopies: [] }
    return {
      ...offer,
      stages: roster.isDeployed ? offer.stages : spooling.stages,
      onDisk: [...new Set([...offer.onDisk, ...spooling.holdings().map(({ task }) => task)])],
      onlyCopies: spooling.onlyCopies,
    }
  }

  /** An earlier owner's offsets can land after these, and a task with no input would never replace them. */
  #mirrorAgain(): void {
    const { loop, roster, mirror } = this.#host
    for (const task of loop.tasks) if (roster.tenures.get(task.id)?.isAssigned) mirror.note(task.confirmed)
  }

  /** Deploys again when a topic has another partition count than the plan, which may then follow it. */
  async #followPartitions(): Promise<void> {
    const { log, deploy } = this.#host
    if (await hasOtherPartitions(this.#deployment!, log)) this.#deployment = await deploy()
  }

  async #reviewOutbox(): Promise<void> {
    const { ledger, outlet } = this.#host
    outlet.review((await ledger.unpublished()).map(({ task }) => task))
  }

  async #followDestinations(): Promise<void> {
    const { loop, outlet } = this.#host
    for (const { outputs, destinations } of new Set(loop.tasks.map(({ stage }) => stage))) {
      for (const { topic } of outputs) destinations.set(topic, await outlet.destination(topic))
    }
  }

  async #lookForQuiet(): Promise<void> {
    const { loop, log, clock } = this.#host
    const all = loop.tasks.flatMap(({ quiet }) => quiet ?? [])
    if (await lookForQuiet(all, log, clock)) loop.wake()
  }
}
