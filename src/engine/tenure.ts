import type { LimitFunction } from 'p-limit'
import { Halt, Unreachable } from '../error.ts'
import { namesOf } from '../plan/stages.ts'
import { parseTaskId, type TaskId } from '../plan/task-id.ts'
import type { Retries } from '../pressure/retries.ts'
import { type CommitId, randomPart } from '../state/commit-id.ts'
import { Replica } from '../state/replica.ts'
import { Alarm } from './alarm.ts'
import { Caution, isRoutine } from './caution.ts'
import type { PlannedStage } from './deployment.ts'
import type { Edges } from './edges.ts'
import type { Holds } from './holds.ts'
import { Interrupter } from './interrupter.ts'
import type { Loop } from './loop.ts'
import type { Mirror } from './mirror.ts'
import { Fenced, Flood, RowsCondemned, type TaskRow } from './ports/ledger.ts'
import { type Restore, restore } from './restore.ts'
import type { EngineSettings } from './settings.ts'
import { Task } from './task.ts'
import type { TaskHost } from './task-host.ts'

/** A round of following the old owner that takes less than this leaves little for after the claim. */
const LEVEL_MS = 100
/** An owner that works off a backlog may never be caught up with. */
const MAX_FOLLOW_ROUNDS = 10
const PROGRESS_MS = 2000
/** How soon to ask again while the group is rebalancing. */
const CONFIRM_AGAIN_MS = 200

/** What a tenure gets from its worker. */
export interface TenureHost extends Edges, TaskHost {
  settings: EngineSettings
  holds: Holds
  retries: Retries
  loop: Loop
  mirror: Mirror
  /** Limits how many tasks restore at once before their claim, which bounds memory. */
  restores: LimitFunction
  stage: (task: TaskId) => PlannedStage
}

const STOPPED = Symbol('stopped')

/**
 * A worker's hold on one task: restore, claim, run, and recover from every failure in the same way.
 * It lasts while the group gives the task to this worker, and after that until another worker claims it.
 */
export class Tenure {
  /** Why the task is not running, until it has committed again. */
  trouble: unknown
  /** How often in a row it has failed. */
  failures = 0
  /** The share of its restore that is done. */
  restored = 0
  readonly #id: TaskId
  readonly #partition: number
  readonly #caution: Caution
  readonly #host: TenureHost
  readonly #replica: Replica
  readonly #alarm: Alarm
  /** Every call to a server waits through this, so that one that hangs keeps no disk open after a stop. */
  readonly #calls = new Interrupter()
  #assigned = true
  /** The ids that the task's row may have if the task is still this worker's. */
  #own: CommitId[] = []
  #task: Task | undefined
  #lastRow: TaskRow | undefined
  /** It keeps the task halted until an operator lets it through. */
  #flood: Flood | undefined

  constructor(id: TaskId, host: TenureHost) {
    this.#id = id
    this.#host = host
    this.#partition = parseTaskId(id).partition
    this.#caution = new Caution(host.settings, (topicId) => host.holds.flood(topicId, this.#partition))
    this.#replica = new Replica(host.disks, id)
    this.#alarm = new Alarm(host.clock)
  }

  get isAssigned(): boolean {
    return this.#assigned
  }

  get isRunning(): boolean {
    return this.#task !== undefined
  }

  get task(): Task | undefined {
    return this.#task
  }

  get stage(): PlannedStage {
    return this.#host.stage(this.#id)
  }

  /** The task's row as this worker last knew it. */
  get lastRow(): TaskRow | undefined {
    return this.#task?.confirmed ?? this.#lastRow
  }

  get isClaimed(): boolean {
    return this.#own.length > 0
  }

  get isPaused(): boolean {
    return this.#host.holds.isPaused(this.#topics, this.#partition)
  }

  get partitionName(): string {
    return `${this.#host.stage(this.#id).name}/${this.#partition}`
  }

  /** Something that it may be waiting for has changed: a hold, or whether the sink is down. */
  wake(): void {
    if (this.#task === undefined) this.#alarm.ring()
    else if (this.isPaused || (this.#hasReplays && !this.#task.isReplaying)) {
      this.#task.stop(STOPPED)
      this.#host.wake()
    }
  }

  assign(assigned: boolean): void {
    if (assigned !== this.#assigned) this.#alarm.ring()
    this.#assigned = assigned
  }

  /** Commits what has been processed, and gives the task up. */
  stop(): void {
    this.#calls.interrupt(STOPPED)
    this.#task?.stop(STOPPED)
    this.#alarm.ring()
  }

  /** After `stop`, gives up on the last commit. */
  abandon(): void {
    this.#task?.end(STOPPED)
  }

  /** The task has committed, so whatever held it up is over. */
  confirmed(): void {
    if (this.trouble !== undefined) this.#host.logger.info({ task: this.#id }, 'the task has resumed')
    this.trouble = undefined
    this.failures = 0
  }

  async run(): Promise<void> {
    while (this.#isWanted()) {
      try {
        const row = this.isClaimed ? await this.#recover() : await this.#claim()
        if (row === undefined) continue
        if (this.isPaused || this.#isFlooded()) await this.#waitForOperator()
        else await this.#serve(row)
      } catch (error) {
        if (error !== STOPPED) await this.#backOff(error)
      }
    }
    await this.#replica.close()
  }

  get #topics(): string[] {
    return namesOf(this.#host.stage(this.#id))
  }

  /** A task replays as it opens, when all that it has written is committed. */
  get #hasReplays(): boolean {
    return this.#host.holds.hasReplays(this.#topics, this.#partition)
  }

  #isWanted(): boolean {
    return !this.#calls.isInterrupted && (this.#assigned || this.isClaimed)
  }

  /** Restores first and claims last, so that the old owner works on for as long as it can. */
  async #claim(): Promise<TaskRow | undefined> {
    const { ledger, group, clock, logger } = this.#host
    await this.#host.restores(() => this.#followOwner())
    if (!(await this.#calls.wait(group.confirm(this.#id)))) {
      await this.#alarm.sleep(CONFIRM_AGAIN_MS)
      return undefined
    }
    if (!this.#isWanted()) return undefined
    const { plan, name } = this.#host.stage(this.#id)
    const row = await this.#calls.wait(ledger.claim(this.#id, plan.revision, randomPart(clock.random())))
    if (row === undefined) {
      throw new Halt('PLAN_SUPERSEDED', `newer code has changed the state over ${name}: deploy it here too`)
    }
    this.#own = [row.commit]
    this.trouble = undefined
    logger.info({ task: this.#id, topic: name, offset: row.positions[name]?.offset }, 'task claimed')
    return row
  }

  async #followOwner(): Promise<void> {
    const { clock } = this.#host
    for (let round = 0; round < MAX_FOLLOW_ROUNDS && this.#isWanted(); round++) {
      const start = clock.now()
      if ((await this.#restore(await this.#row())) && clock.now() - start < LEVEL_MS) return
    }
  }

  /** Learns from the ledger how the last commit ended, and whether the task is still this worker's. */
  async #recover(): Promise<TaskRow | undefined> {
    const { ledger, logger } = this.#host
    // A locking read would wait for, and might end, a new owner's transaction. So it comes second.
    let row = await this.#row()
    if (this.#own.includes(row.commit)) row = await this.#calls.wait(ledger.settledRow(this.#id))
    if (this.#own.includes(row.commit)) return row
    this.#own = []
    this.#host.mirror.forget(this.#id)
    logger.info({ task: this.#id }, 'task closed, as its last commit in Postgres is not from this worker')
    return undefined
  }

  /** Throws the cause of the task's end, unless that is a flood. */
  async #serve(row: TaskRow): Promise<void> {
    const host = this.#host
    if (!(await this.#restore(row))) {
      if ((await this.#row()).commit !== row.commit) return
      const message = `the changelog of task ${this.#id} has a gap: restore the millrace schema from a backup, or rebuild under a new application id`
      throw new Halt('CHANGELOG_BROKEN', message)
    }
    const stage = host.stage(this.#id)
    const sinks = await this.#calls.wait(host.ledger.sinks(stage.sinks))
    const replays = this.#hasReplays
      ? await this.#calls.wait(host.ledger.replays(this.#topics, this.#partition))
      : []
    if (this.#calls.isInterrupted || this.isPaused) return
    if (this.trouble instanceof Unreachable) this.confirmed()
    const task = new Task(
      { stage, row, sinks, replays, replica: this.#replica, caution: this.#caution },
      host,
    )
    this.#task = task
    host.mirror.note(row)
    const cause = await host.loop.serve(task)
    this.#task = undefined
    this.#lastRow = task.confirmed
    this.#own = task.ownCommits
    if (cause instanceof Flood) this.#flood = cause
    else throw cause
  }

  #isFlooded(): boolean {
    const flood = this.#flood
    if (flood === undefined) return false
    const recorded = this.#host.holds.flood(flood.last.topicId, this.#partition)
    if (!recorded?.isWaived || recorded.offset < flood.offset) return true
    this.#flood = undefined
    this.confirmed()
    return false
  }

  /** The task stays claimed, so the group sees no change. One that is handed over looks for its new owner. */
  async #waitForOperator(): Promise<void> {
    const flood = this.#flood
    if (flood !== undefined && this.trouble !== flood) {
      await this.#calls.wait(this.#host.ledger.recordFlood(flood))
      this.trouble = flood
      this.#host.trouble(flood, this.#id)
    }
    await this.#alarm.sleep(this.#assigned ? Infinity : CONFIRM_AGAIN_MS)
  }

  #row(): Promise<TaskRow> {
    return this.#calls.wait(this.#host.ledger.row(this.#id))
  }

  async #restore(row: TaskRow): Promise<boolean> {
    const { ledger, clock, logger } = this.#host
    let loggedAt = clock.now()
    this.#lastRow = row
    const progress = async (share: number): Promise<void> => {
      this.restored = share
      await clock.yield()
      if (!this.#isWanted()) throw STOPPED
      if (clock.now() - loggedAt < PROGRESS_MS) return
      loggedAt = clock.now()
      logger.info({ task: this.#id, percent: Math.floor(100 * share) }, 'restoring state')
    }
    const reads: Restore['ledger'] = {
      changes: (...range) => this.#calls.wait(ledger.changes(...range)),
      chunks: (...range) => this.#calls.wait(ledger.chunks(...range)),
    }
    const isRestored = await restore(row, { replica: this.#replica, ledger: reads, progress })
    if (isRestored) this.restored = 1
    return isRestored
  }

  async #backOff(error: unknown): Promise<void> {
    const { retries, clock, meter } = this.#host
    if (!(error instanceof Fenced)) meter?.count('retries', this.stage.name)
    if (error instanceof RowsCondemned || (this.failures++ === 0 && isRoutine(error))) return
    if (!(error instanceof Fenced)) {
      this.trouble = error
      this.#host.trouble(error, this.#id)
    }
    await this.#alarm.sleep(retries.backoffMs(this.failures, clock.random()))
    do {
      while (retries.isSinkDown && this.#isWanted()) await this.#alarm.sleep(Infinity)
      const turnAt = clock.now() + retries.draw(clock.now())
      while (this.#isWanted() && clock.now() < turnAt) await this.#alarm.sleep(turnAt - clock.now())
    } while (retries.isSinkDown && this.#isWanted())
  }
}
