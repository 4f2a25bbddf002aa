import pLimit from 'p-limit'
import { parseTaskId, type TaskId } from '../plan/task-id.ts'
import { QueueBudget } from '../pressure/queue-budget.ts'
import type { PlannedStage } from './deployment.ts'
import type { Edges } from './edges.ts'
import { Holds } from './holds.ts'
import type { Offer } from './ports/group.ts'
import { Fenced, type Hold, type TaskRow } from './ports/ledger.ts'
import { Tenure, type TenureHost } from './tenure.ts'

const CONCURRENT_RESTORES = 2

/** What a roster gets from its worker. */
export type RosterHost = Edges & Pick<TenureHost, 'settings' | 'loop' | 'mirror' | 'retries' | 'pools'>

export interface RosterEvents {
  trouble: TenureHost['trouble']
  /** Something that is not trouble to wait out: a fault in Millrace itself. */
  crashed: (error: unknown) => void
}

/** The tasks that a worker holds or is taking over, kept in line with the group and the ledger. */
export class Roster {
  stages: PlannedStage[] = []
  /** The last assignment, as the group gave it. */
  given: TaskId[] = []
  /** Called after each assignment. */
  onAssigned: () => void = () => {}
  readonly tenures = new Map<TaskId, Tenure>()
  readonly #host: TenureHost
  readonly #events: RosterEvents
  /** Stages that newer code has changed. They are left to the workers that run it. */
  readonly #superseded = new Set<number>()
  #assigned: Set<TaskId> | undefined
  #emptied: PromiseWithResolvers<void> | undefined
  #stopped = false

  constructor(host: RosterHost, events: RosterEvents) {
    this.#events = events
    this.#host = {
      ...host,
      holds: new Holds(),
      budget: new QueueBudget(host.settings.queueBytes, host.settings.pauseShare),
      restores: pLimit(CONCURRENT_RESTORES),
      wake: () => host.loop.wake(),
      stage: (task) => this.#stageOf(task)!,
      trouble: events.trouble,
    }
  }

  get hasJoined(): boolean {
    return this.#assigned !== undefined
  }

  /** Until then it opens no task, though it may be given some. */
  get isDeployed(): boolean {
    return this.stages.length > 0
  }

  get budget(): QueueBudget {
    return this.#host.budget
  }

  get isEmpty(): boolean {
    return this.tenures.size === 0
  }

  /** Whether it works on a task that another worker is about to claim. */
  get isHandingOver(): boolean {
    return this.tenures.values().some((tenure) => !tenure.isAssigned)
  }

  deploy(stages: PlannedStage[]): void {
    this.stages = stages
    if (this.hasJoined) this.assign(this.given)
  }

  offer(): Omit<Offer, 'onlyCopies'> {
    const stages = this.stages.map(({ plan }) => plan).filter(({ id }) => !this.#superseded.has(id))
    return {
      stages: stages.map(({ id, topics, partitions }) => ({ id, topics, partitions })),
      running: [...this.tenures].filter(([, tenure]) => tenure.isAssigned).map(([task]) => task),
      onDisk: this.#host.disks.tasks(),
    }
  }

  assign(tasks: TaskId[]): void {
    this.given = tasks
    // A worker that restarts with other code may be handed what it had before, until the group rebalances.
    const assigned = new Set(tasks.filter((task) => this.#canRun(task)))
    this.#assigned = assigned
    for (const [task, tenure] of this.tenures) tenure.assign(assigned.has(task))
    for (const task of assigned) if (!this.tenures.has(task)) this.#open(task)
    this.onAssigned()
  }

  /** Follows the ledger's pauses and floods. */
  hold(holds: Hold[]): void {
    if (this.#host.holds.update(holds)) this.wake()
  }

  /** Makes each task look again at what it waits for. */
  wake(): void {
    for (const tenure of this.tenures.values()) tenure.wake()
  }

  /** Each task commits what it has processed, and closes. None is opened after this. */
  stop(): void {
    this.#stopped = true
    for (const tenure of this.tenures.values()) tenure.stop()
    this.#host.loop.wake()
  }

  /** After `stop`, closes the tasks that are still waiting for their last commit. */
  abandon(): void {
    for (const tenure of this.tenures.values()) tenure.abandon()
  }

  /** Resolves once every task and its disk are closed. */
  async emptied(): Promise<void> {
    if (this.isEmpty) return
    this.#emptied ??= Promise.withResolvers()
    await this.#emptied.promise
  }

  /**
   * Reads every task's row. A task with no input makes no commit, so only this tells it that another worker
   * has claimed it, or that the ledger has lost its last commits.
   */
  async check(): Promise<TaskRow[]> {
    const before = this.#host.loop.tasks.map((task) => ({ task, confirmed: task.confirmed }))
    const rows = await this.#host.ledger.rows()
    const byTask = new Map(rows.map((row) => [row.task, row]))
    for (const { task, confirmed } of before) {
      const isOwn = task.ownCommits.some((commit) => commit === byTask.get(task.id)?.commit)
      if (!isOwn && task.confirmed === confirmed) task.end(new Fenced([task.id]))
    }
    for (const row of rows) this.#checkRevision(row)
    return rows
  }

  #checkRevision({ task, revision }: TaskRow): void {
    const stage = this.#stageOf(task)
    if (stage === undefined || revision <= stage.plan.revision || this.#superseded.has(stage.plan.id)) return
    this.#superseded.add(stage.plan.id)
    const message = 'newer code has changed the state over this topic, so its tasks go to workers that run it'
    this.#host.logger.warn({ topic: stage.name }, message)
  }

  #stageOf(task: TaskId): PlannedStage | undefined {
    const { stage } = parseTaskId(task)
    return this.stages.find(({ plan }) => plan.id === stage)
  }

  #canRun(task: TaskId): boolean {
    return parseTaskId(task).partition < (this.#stageOf(task)?.plan.partitions ?? 0)
  }

  #open(task: TaskId): void {
    if (this.#stopped) return
    const tenure = new Tenure(task, this.#host)
    this.tenures.set(task, tenure)
    void tenure
      .run()
      .catch(this.#events.crashed)
      .then(() => this.#closed(task))
  }

  #closed(task: TaskId): void {
    this.tenures.delete(task)
    // It may have been given back while it was closing.
    if (this.#assigned?.has(task)) this.#open(task)
    if (!this.isEmpty) return
    this.#emptied?.resolve()
    this.#emptied = undefined
  }
}
