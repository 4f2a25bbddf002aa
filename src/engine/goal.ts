import type { Node } from '../dsl/graph.ts'
import { Halt } from '../error.ts'
import type { Pools } from '../operators/async/pools.ts'
import { BEFORE_TIME } from '../operators/trace.ts'
import { firstOf } from '../plan/first-stages.ts'
import { namesOf, type Stage } from '../plan/stages.ts'
import type { TaskId } from '../plan/task-id.ts'
import { sequenceOf } from '../state/commit-id.ts'
import { type Deployment, measureTopic, tasksOf } from './deployment.ts'
import type { Edges } from './edges.ts'
import { FeedsGoal } from './feed/feeds-goal.ts'
import type { Loop } from './loop.ts'
import type { Hold, TaskRow } from './ports/ledger.ts'
import type { Roster } from './roster.ts'
import type { EngineSettings } from './settings.ts'

export interface Outcome {
  halt: Halt | undefined
}

/** What a goal gets from its worker. */
export interface GoalHost extends Pick<Edges, 'log' | 'ledger' | 'runFeed' | 'clock' | 'logger'> {
  roster: Roster
  loop: Loop
  pools: Pools
}

type Rows = Map<TaskId, TaskRow>

/**
 * Decides when a run until caught up is over. In each round the tasks read to the ends of their topics, finish
 * what that began, and publish it. The topics that they have written are then measured for the next round.
 */
export class Goal {
  readonly #deployment: Deployment
  readonly #host: GoalHost
  /** The topics that the topology both writes and reads. No record passes through more than all of them. */
  readonly #inner: string[]
  readonly #feeds: FeedsGoal
  readonly #startedAt: number
  /** Whether results may wait for idle input. */
  readonly #mindsQuiet: boolean
  #hasNamedQuiet = false
  /** The stages whose time has yet to be ended. */
  #unended: Stage[]
  #roundsLeft: number
  #hasRetried = false
  /** How often this round has waited for work that earlier work began. */
  #followUps = 0
  /** The rows as they were when this round's input had been read, and when its work had been done. */
  #read: Rows | undefined
  #worked: Rows | undefined
  /** Those that have done their work so far. Under live input, no moment may come at which all are settled. */
  #done: Rows = new Map()

  constructor(
    { stages, extents }: Deployment,
    host: GoalHost,
    { endsTime = false }: Pick<EngineSettings, 'endsTime'>,
  ) {
    this.#deployment = { stages, extents: new Map(extents) }
    this.#host = host
    this.#inner = [...extents.keys()].filter((topic) => stages[0]!.destinations.has(topic))
    this.#feeds = new FeedsGoal(
      stages.flatMap(({ root, plan }) => (root && host.runFeed ? tasksOf(plan) : [])),
    )
    this.#startedAt = Math.floor(host.clock.now())
    this.#mindsQuiet =
      !endsTime && stages.some(({ steps }) => steps.some((step) => (step as Node).time?.waits))
    this.#roundsLeft = this.#inner.length
    this.#unended = endsTime ? stages.filter(({ usesTime }) => usesTime) : []
  }

  /** Takes the next reading of the tasks' rows. Gives nothing while the run goes on. */
  async look(list: TaskRow[]): Promise<Outcome | undefined> {
    const { roster, loop, ledger, pools } = this.#host
    const isFed = this.#feeds.isMet(list, loop.tasks)
    const outcome = outcomeOfReading(this.#deployment, list, roster)
    if (outcome === undefined || outcome.halt) return outcome
    if (!isFed) return undefined
    const { undecided } = pools
    if (undecided) return { halt: undecided }
    const tasks = new Set(this.#deployment.stages.flatMap(({ plan }) => tasksOf(plan)))
    const rows: Rows = new Map(list.filter(({ task }) => tasks.has(task)).map((row) => [row.task, row]))
    if (this.#read === undefined && ((await this.#awaitsReplays()) || this.#awaitsQuiet(list)))
      return undefined
    this.#read ??= rows
    if (this.#worked === undefined) {
      const done = this.#collectDone(rows)
      if (done === undefined || this.#followsUp(done)) return undefined
      this.#worked = done
    }
    if (this.#deployment.stages.some(({ plan }) => plan.hasOutput)) {
      const isAwaited = ({ task, seq }: { task: TaskId; seq: number }): boolean =>
        this.#worked!.has(task) && seq <= sequenceOf(this.#worked!.get(task)!.commit)
      if ((await ledger.unpublished()).some(isAwaited)) return undefined
    }
    return (await this.#beginRound()) || this.#endTime() ? undefined : outcome
  }

  /** Gives a row for each task, once each has been seen to have done its work. */
  #collectDone(rows: Rows): Rows | undefined {
    const done = this.#done
    const own = new Map(this.#host.loop.tasks.map((task) => [task.id, task]))
    for (const [id, stored] of rows) {
      const task = own.get(id)
      // A commit may have been confirmed since the rows were read, or be in them and not confirmed yet.
      const row =
        task && sequenceOf(task.confirmed.commit) > sequenceOf(stored.commit) ? task.confirmed : stored
      if (task?.isSettled !== false && hasDoneWork(row, this.#read!.get(id))) done.set(id, row)
    }
    if (!rows.keys().every((id) => done.has(id))) return undefined
    this.#done = new Map()
    return done
  }

  async #awaitsReplays(): Promise<boolean> {
    const { ledger, loop } = this.#host
    const waits = this.#deployment.stages.some(({ sinks }) =>
      sinks.some((sink) => 'parentWaitMs' in sink && sink.parentWaitMs),
    )
    // The parents in this round's input are written by now.
    if (waits && !this.#hasRetried) await ledger.retryWaiting()
    this.#hasRetried = true
    const isOurs = ({ topic, partition }: Hold): boolean =>
      this.#deployment.stages.some(
        (stage) => namesOf(stage).includes(topic!) && partition! < stage.plan.partitions,
      )
    if ((await ledger.holds()).some((hold) => hold.kind === 'replay' && isOurs(hold))) return true
    return loop.tasks.some((task) => task.isReplaying)
  }

  #awaitsQuiet(rows: TaskRow[]): boolean {
    if (!this.#mindsQuiet) return false
    const { loop, logger } = this.#host
    const since = this.#startedAt
    const hasTimeBegun = rows.some(({ schedule }) => schedule && schedule.time.own > BEFORE_TIME)
    // A task commits only if the quiet has changed something, and one with other inputs may never rest.
    const awaited = loop.tasks.find(
      ({ quiet, isAtRest, confirmed }) =>
        quiet?.isNeeded(since, hasTimeBegun) &&
        !(quiet.hasPassed && isAtRest) &&
        (confirmed.schedule?.time.quietUntil ?? BEFORE_TIME) < since,
    )
    if (awaited === undefined) return false
    const message =
      "final results wait until a partition with no new records has been quiet for its source's idleAfter"
    if (!this.#hasNamedQuiet) logger.info({ task: awaited.id, topic: awaited.stage.name }, message)
    this.#hasNamedQuiet = true
    return true
  }

  /** A timer's result may go into a backlog, and that of one backlog into another. Returns whether to wait for those. */
  #followsUp(rows: Rows): boolean {
    const backlogs = [...rows.values()].map(({ schedule }) => Object.values(schedule?.tickets ?? {}))
    const follows = backlogs.some(
      (tickets) => tickets.length > this.#followUps && tickets.some(([oldest, next]) => oldest < next),
    )
    this.#followUps = follows ? this.#followUps + 1 : 0
    if (follows) this.#read = rows
    return follows
  }

  /** Returns whether there was one left. */
  async #beginRound(): Promise<boolean> {
    if (this.#roundsLeft === 0) return false
    for (const topic of this.#inner)
      this.#deployment.extents.set(topic, await measureTopic(this.#host.log, topic, true))
    this.#roundsLeft--
    this.#hasRetried = false
    this.#read = this.#worked = undefined
    return true
  }

  /** Returns whether that begins more rounds. */
  #endTime(): boolean {
    const { stages } = this.#deployment
    if (this.#unended.length === 0) return false
    const steps = stages.flatMap((stage) => stage.steps)
    const spanMs = steps.reduce((sum, step) => sum + ((step as Node).time?.spanMs ?? 0), 1)
    // What the end of time sets free upstream must reach a source before that ends too.
    const ending = firstOf(this.#unended, stages)
    for (const task of this.#host.loop.tasks) {
      if (ending.some(({ name }) => name === task.stage.name)) task.endTime(spanMs)
    }
    this.#unended = this.#unended.filter((stage) => !ending.includes(stage))
    this.#roundsLeft = this.#inner.length
    this.#read = this.#worked = undefined
    return true
  }
}

/**
 * Nothing while a task of the application has input to read up to the deployment's extents. A halt ends
 * that too, once this worker's other tasks are finished.
 */
function outcomeOfReading(deployment: Deployment, rows: TaskRow[], roster: Roster): Outcome | undefined {
  if (!roster.hasJoined) return undefined
  const unfinished = new Set(unfinishedTasks(deployment, rows))
  let halt: Halt | undefined
  for (const [task, tenure] of roster.tenures) {
    if (!tenure.isAssigned) continue
    if (tenure.trouble instanceof Halt) halt ??= tenure.trouble
    else if (!(tenure.isRunning || tenure.isPaused) || unfinished.has(task)) return undefined
  }
  return halt !== undefined || unfinished.size === 0 ? { halt } : undefined
}

function unfinishedTasks({ stages, extents }: Deployment, rows: TaskRow[]): TaskId[] {
  const byTask = new Map(rows.map((row) => [row.task, row]))
  return stages.flatMap(({ plan, inputs }) =>
    inputs.flatMap((input) => {
      const { topic, bounds } = extents.get(input.topic)!
      // Partitions that the plan lacks are never read, and they halt every task of the stage.
      if (topic.partitions > plan.partitions) return tasksOf(plan)
      return tasksOf(plan).filter((task, partition) => {
        const position = byTask.get(task)?.positions[topic.name]
        if (position === undefined) return partition < topic.partitions || plan.stores.length > 0
        return position.id !== topic.id || position.offset < (bounds[partition]?.end ?? 0)
      })
    }),
  )
}

/** Whether a task has fired what was due, and finished what it had accepted as of an earlier row. */
function hasDoneWork({ schedule }: TaskRow, earlier: TaskRow | undefined): boolean {
  if (!schedule) return true
  const accepted = Object.entries(earlier?.schedule?.tickets ?? {})
  return (
    schedule.isSettled && accepted.every(([name, [, next]]) => (schedule.tickets[name]?.[0] ?? next) >= next)
  )
}
