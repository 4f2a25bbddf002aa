import type { Topology } from '../dsl/graph.ts'
import type { Alarm } from './alarm.ts'
import { Chores } from './chores.ts'
import { deploy, hasOtherPartitions } from './deployment.ts'
import type { Edges } from './edges.ts'
import type { Loop } from './loop.ts'
import type { Mirror } from './mirror.ts'
import type { TaskRow } from './ports/ledger.ts'
import type { Progress } from './progress.ts'
import type { Roster } from './roster.ts'

const BEAT_MS = 1000
/** How often task rows are read while a task is changing hands or the end is awaited, and at other times. */
const EAGER_CHECK_MS = 100
const CHECK_MS = 5000
const REPORT_MS = 10_000
const MIRROR_AGAIN_MS = 30_000

/** What upkeep gets from its worker. */
export interface UpkeepHost extends Edges {
  topology: Topology
  loop: Loop
  roster: Roster
  mirror: Mirror
  progress: Progress
  trouble: (error: unknown) => void
  /** If it is given, task rows are read often, and it sees each reading. */
  watchRows: ((rows: TaskRow[]) => void) | undefined
}

/** What a worker does beside its tasks: it keeps the group informed, and watches the ledger and the topics. */
export class Upkeep {
  readonly #host: UpkeepHost
  readonly #chores: Chores

  constructor(host: UpkeepHost) {
    this.#host = host
    this.#chores = new Chores(host.clock, host.trouble)
  }

  /** Joins the group. */
  start(): void {
    const { group, roster, mirror, progress, loop } = this.#host
    const check = this.#watchLedger()
    this.#chores.every(BEAT_MS, () => this.#beat())
    this.#chores.every(BEAT_MS, () => mirror.send())
    this.#chores.every(MIRROR_AGAIN_MS, () => this.#mirrorAgain())
    this.#chores.every(REPORT_MS, () => progress.report(loop.tasks))
    this.#chores.every(CHECK_MS, () => this.#followPartitions())
    roster.onAssigned = () => {
      this.#beat()
      check.ring()
    }
    group.join(roster.offer(), (tasks) => roster.assign(tasks))
  }

  stop(): void {
    this.#chores.stop()
  }

  #watchLedger(): Alarm {
    const { roster, watchRows } = this.#host
    return this.#chores.repeat(
      () => (watchRows || roster.isHandingOver ? EAGER_CHECK_MS : CHECK_MS),
      async () => {
        const rows = await roster.check()
        watchRows?.(rows)
      },
    )
  }

  #beat(): void {
    const { group, roster } = this.#host
    group.alive()
    group.update(roster.offer())
  }

  /** An earlier owner's offsets can land after these, and a task with no input would never replace them. */
  #mirrorAgain(): void {
    const { loop, roster, mirror } = this.#host
    for (const task of loop.tasks) if (roster.tenures.get(task.id)?.isAssigned) mirror.note(task.confirmed)
  }

  /** Deploys again when a topic has another partition count than the plan, which may then follow it. */
  async #followPartitions(): Promise<void> {
    const { topology, log, ledger, roster } = this.#host
    if (await hasOtherPartitions(roster.stages, log))
      roster.stages = (await deploy(topology, log, ledger)).stages
  }
}
