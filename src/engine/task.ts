import type { SinkStep } from '../dsl/sinks.ts'
import { Halt, NotReady } from '../error.ts'
import type { Pools } from '../operators/async/pools.ts'
import { Wakeup } from '../operators/wakeup.ts'
import { namesOf } from '../plan/stages.ts'
import { parseTaskId, type TaskId } from '../plan/task-id.ts'
import type { Stretch } from '../pressure/flood-guard.ts'
import { type CommitId, commitAfter, randomPart } from '../state/commit-id.ts'
import type { Replica } from '../state/replica.ts'
import type { Caution } from './caution.ts'
import type { PlannedStage } from './deployment.ts'
import { FeedRun, type FeedTask, type FeedWorker } from './feed/feed-run.ts'
import type { InputHost } from './input.ts'
import { OpenBatch } from './open-batch.ts'
import { type Batch, type DeadLetter, Fenced, type Replay, type TaskRow } from './ports/ledger.ts'
import type { Outlet, Publisher } from './ports/output.ts'
import type { Sink } from './ports/sink.ts'
import { Processor } from './processor.ts'
import type { Head } from './read/head.ts'
import { Inputs } from './read/inputs.ts'
import type { EngineSettings } from './settings.ts'
import type { TaskParts } from './task-context.ts'
import { TaskState } from './task-state.ts'
import { EventTime, FOREVER } from './time/event-time.ts'
import { Quiet } from './time/quiet.ts'
import { Timetable } from './time/timetable.ts'

/** The most records between two looks at the clock. */
const MAX_STRIDE = 64

/** How much a task may add to its batch and its cache. */
export interface Allowance {
  bytes: number
  records: number
}

/** What a task starts from: a row that is this worker's, and a replica that is at its state. */
export interface TaskStart {
  stage: PlannedStage
  row: TaskRow
  replica: Replica
  sinks: Map<SinkStep, Sink>
  caution: Caution
  /** They run before anything else. */
  replays: Replay[]
}

/** What a task gets from its worker. */
export interface TaskHost extends InputHost, FeedWorker {
  settings: EngineSettings
  outlet: Outlet
  pools: Pools
  /** For trouble that passes by itself. */
  trouble: (error: unknown, task: TaskId) => void
}

/** One stage running on one partition. After any failure it ends, and another is opened from the ledger. */
export class Task {
  readonly id: TaskId
  readonly stage: PlannedStage
  /** `<first topic>/<partition>`. */
  readonly partitionName: string
  /** Resolves with the cause, once the task has ended. */
  readonly ended: Promise<unknown>
  /** There is none unless event time matters and comes from the task's own sources. */
  readonly quiet: Quiet | undefined
  readonly feed: FeedRun | undefined
  confirmed: TaskRow
  /** When the open batch began. */
  openedAt = 0
  /** Whether it has yet to seal a batch. */
  isNew = true
  readonly #host: TaskHost
  readonly #inputs: Inputs
  readonly #state: TaskState
  readonly #batch: OpenBatch
  readonly #processor: Processor
  readonly #publisher: Publisher | undefined
  readonly #caution: Caution
  readonly #wakeup: Wakeup
  readonly #closed = new AbortController()
  readonly #resolveEnded: (cause: unknown) => void
  /** The row of the commit in flight, or else `confirmed`. */
  #sealed: TaskRow
  /** The input of the commit in flight, or else none, at the confirmed progress. */
  #stretch: Stretch
  /** Set once the task takes no more records. It ends with this cause when all before it is committed. */
  #stopped: { cause: unknown } | undefined
  /** Whether a format is fetching what it needs for the next unit. */
  #isWaiting = false
  /** Whether time has been ended since the last seal. */
  #owesSchedule = false
  /** How many of the mender's units are sealed, and how many are confirmed. */
  readonly #mended = { sealed: 0, confirmed: 0 }
  #hasEnded = false

  constructor({ stage, row, replica, sinks, caution, replays }: TaskStart, host: TaskHost) {
    const { clock, outlet, pools, wake } = host
    const id = row.task
    this.id = id
    this.partitionName = `${stage.name}/${parseTaskId(id).partition}`
    this.confirmed = this.#sealed = row
    this.stage = stage
    this.#host = host
    this.#caution = caution
    this.#wakeup = new Wakeup(clock, wake)
    const { promise, resolve } = Promise.withResolvers<unknown>()
    this.ended = promise
    this.#resolveEnded = resolve

    const specs = stage.plan.stores.map((store) => ({
      ...stage.stores.find(({ name }) => name === store.name),
      ...store,
    }))
    this.#state = new TaskState(specs, replica, row)
    const { cache, stores } = this.#state
    const batch = new OpenBatch(cache, sinks, stage.plan.hasOutput ? outlet.buffer() : undefined)
    this.#batch = batch
    const time = new EventTime(stage, row, clock.now())
    const timetable = new Timetable(time)
    this.#inputs = new Inputs(stage, row, time, host)
    const parts = {
      id,
      stage,
      stores,
      cache,
      batch,
      time,
      timetable,
      clock,
      wake,
      pools,
      closed: this.#closed.signal,
    }
    try {
      this.#processor = new Processor(
        parts,
        this.#inputs,
        { replays, condemned: caution.condemned },
        host.settings.holdLimit,
      )
    } catch (error) {
      this.#inputs.close()
      this.#closed.abort()
      throw error
    }
    if (stage.plan.hasOutput) this.#publisher = this.#openPublisher()
    this.feed = this.#openFeed(parts)
    const { heads } = this.#inputs
    const progress = this.#progress
    this.#stretch = { from: progress, to: progress, records: 0 }
    this.#processor.traced = progress < caution.traceUntil
    const hasOwnTime = stage.inputs.some(({ source, isTimed }) => source && isTimed)
    if (stage.usesTime && hasOwnTime) this.quiet = new Quiet(stage, heads, time, timetable)
    this.#classifyInput()
  }

  /** The ids that the task's row may have while the task is this worker's. */
  get ownCommits(): CommitId[] {
    return [this.confirmed.commit, this.#sealed.commit]
  }

  get heads(): readonly Head[] {
    return this.#inputs.heads
  }

  /** About how much memory the open batch takes. */
  get batchBytes(): number {
    return this.#batch.bytes
  }

  get batchRecords(): number {
    return this.#batch.records
  }

  /** About how much memory the cache's young generation takes. */
  get cacheBytes(): number {
    return this.#state.cache.bytes
  }

  /** How many units it has run and not committed. */
  get inFlight(): number {
    return this.#batch.records + this.#stretch.records
  }

  get hasEnded(): boolean {
    return this.#hasEnded
  }

  get hasMoved(): boolean {
    if (this.#hasEnded) return false
    if (this.#batch.records > 0 || this.#progress !== this.#stretch.to || this.#state.hasMoved) return true
    const { timetable, hasNews } = this.#processor
    return (
      hasNews ||
      this.feed?.hasMoved === true ||
      this.#owesSchedule ||
      (timetable?.isSettled === true && this.#sealed.schedule?.isSettled === false)
    )
  }

  get lag(): number {
    return this.#inputs.lag
  }

  /** Whether a backlog keeps it from taking records. Its batch must not wait then, since that holds calls back. */
  get isFull(): boolean {
    return this.#processor.timetable?.isFull ?? false
  }

  get isBehind(): boolean {
    return this.#stopped === undefined && !this.isFull && (this.feed ?? this.#inputs).isBehind
  }

  /** Whether it has processed all that it is going to, unless more is fetched. */
  get isDry(): boolean {
    return this.#stopped !== undefined || this.isFull || this.#inputs.isDry
  }

  /** Whether the log has shown that there is nothing left to commit. */
  get isAtRest(): boolean {
    return this.#inputs.isLevel && !this.hasMoved && this.#sealed === this.confirmed
  }

  /** Whether its last confirmed commit left nothing undone that was due. */
  get isSettled(): boolean {
    const isOwed =
      this.#owesSchedule ||
      (this.#sealed !== this.confirmed && this.#sealed.schedule?.time.quietUntil === FOREVER)
    return !isOwed && this.confirmed.schedule?.isSettled !== false
  }

  /** Whether it has replays, or records that waited behind them, still to run or to commit. */
  get isReplaying(): boolean {
    const { mender } = this.#processor
    return mender.mayHaveWork || mender.done > this.#mended.confirmed
  }

  /** Whether it has yet to get past a commit that failed. */
  get isApart(): boolean {
    return this.#stretch.from < this.#caution.apartUntil
  }

  /** How many promises of user code it waits for. */
  get outsideWaits(): number {
    const backlogs = this.#processor.timetable?.backlogs ?? []
    return backlogs.reduce((sum, { waits }) => sum + waits, Number(this.#isWaiting))
  }

  /** Whether a dead letter comes from this task. */
  owns({ topic, partition }: DeadLetter): boolean {
    return partition === parseTaskId(this.id).partition && namesOf(this.stage).includes(topic)
  }

  /** Applies the age rule, and lets a lossy source shed. Returns whether its oldest record is overdue. */
  press(now: number, isSinkStrained: boolean): boolean {
    let hasOverdue = false
    for (const { input } of this.heads) {
      const isOverdue = input.queue.checkAge(now)
      input.press(isOverdue || isSinkStrained)
      hasOverdue ||= isOverdue
    }
    return hasOverdue
  }

  /** Works until `deadline`, or until it has used its allowance. Returns whether there was anything to do. */
  step(deadline: number, { bytes, records }: Allowance): boolean {
    if (this.#hasEnded || this.#stopped) return false
    const { clock } = this.#host
    if (!this.hasMoved) this.openedAt = clock.now()
    let worked = false
    try {
      while (this.#state.step()) {
        if (clock.now() >= deadline) return true
        worked = true
      }
      if (bytes <= 0) return this.#batch.presort() || worked
      if (records <= 0 || this.#isWaiting || this.#publisher?.isFull) return worked
      const maxBytes = this.batchBytes + this.cacheBytes + bytes
      return this.#process(deadline, maxBytes, this.batchRecords + records) || worked
    } catch (cause) {
      if (cause instanceof NotReady) this.#waitFor(cause)
      else this.stop(cause)
      return true
    }
  }

  /** Closes the open batch. No other batch of this task may be in flight. */
  seal(): Batch {
    const { clock } = this.#host
    const previous = this.#sealed
    const row: TaskRow = { ...previous, commit: commitAfter(previous.commit, randomPart(clock.random())) }
    const { suspects, traceUntil } = this.#caution
    const { deferred } = this.#batch
    this.#processor.now = clock.now()
    const batch = {
      previous: previous.commit,
      row,
      suspects,
      ...this.#state.seal(row),
      ...this.#processor.seal(row),
    }
    if (this.feed) row.schedule!.feed = this.feed.seal()
    const progress = this.#progress
    this.#sealed = row
    this.isNew = false
    this.#owesSchedule = false
    this.#mended.sealed = this.#processor.mender.done
    this.#stretch = {
      from: this.#stretch.to,
      to: progress,
      records: batch.records - deferred + batch.dropped,
    }
    this.#processor.traced = progress < traceUntil
    return batch
  }

  /** Treats its sources as ended, and lets so much event time pass. */
  endTime(passedMs: number): void {
    if (this.quiet === undefined) return
    this.quiet.end(passedMs)
    this.#owesSchedule = true
    this.#host.wake()
  }

  takeCacheCounts(): { hits: number; misses: number } {
    return this.#state.cache.takeCounts()
  }

  /** Frees cache. Only straight after `seal`, or while the task has not moved and has no batch in flight. */
  age(): void {
    this.#state.cache.age()
  }

  /** Throws `Flood` or `RowsCondemned` unless the batch in flight may be committed with these dead letters. */
  vet(deadLetters: DeadLetter[]): void {
    this.#caution.vet(this.#stretch, deadLetters)
  }

  /** `deadLetters` has the batch's own, and those of rows that the server has rejected. */
  confirm(batch: Batch, deadLetters: DeadLetter[]): void {
    const { to } = this.#stretch
    this.confirmed = batch.row
    this.#mended.confirmed = this.#mended.sealed
    this.#caution.committed(this.#stretch, deadLetters, deadLetters.length > batch.deadLetters.length)
    this.#stretch = { from: to, to, records: 0 }
    this.#classifyInput()
    if (batch.output && !this.#hasEnded) this.#publisher!.confirmed(batch.row.commit, batch.output)
    this.#state.confirm(batch)
    this.feed?.confirm()
    this.#processor.timetable?.confirm(batch.row.schedule!)
    this.#endIfCommitted()
  }

  /** Ends the task because the batch in flight has failed. */
  fail(error: unknown): void {
    if (this.#hasEnded) return
    const { from, to } = this.#stretch
    // A batch of timers, or of a part of a snapshot, moves no offset.
    this.#caution.failed(error, Math.max(to, from + 1))
    this.end(error)
  }

  /** Takes no more records, and ends once those that it has processed are committed and published. */
  stop(cause: unknown): void {
    this.#stopped ??= { cause }
    if (this.feed) this.feed.isStopping = true
    this.#endIfCommitted()
  }

  /** Drops the task's batches. */
  end(cause: unknown): void {
    if (this.#hasEnded) return
    this.#hasEnded = true
    this.#inputs.close()
    this.#publisher?.close()
    this.#wakeup.set(Infinity)
    this.#closed.abort()
    this.#resolveEnded(cause)
  }

  get #progress(): number {
    return this.feed?.progress ?? this.#inputs.progress
  }

  #process(deadline: number, maxBytes: number, maxRecords: number): boolean {
    const { clock } = this.#host
    const processor = this.#processor
    const batch = this.#batch
    let worked = false
    processor.now = clock.now()
    // The stride starts at one, so that slow callbacks do not hold the thread for many records.
    for (let stride = 1; ; stride = Math.min(2 * stride, MAX_STRIDE, maxRecords - batch.records)) {
      let done = 0
      while (done < stride && (processor.advance() || this.feed?.advance())) done++
      worked ||= done > 0
      if (done < stride && !this.#inputs.isOnBreak) break
      const now = clock.now()
      const isFull = batch.records >= maxRecords || this.batchBytes + this.cacheBytes >= maxBytes
      if (isFull || now >= deadline) return true
      processor.now = now
    }
    if (processor.timetable) this.#wakeup.set(processor.timetable.wakeAt)
    return worked
  }

  #waitFor({ ready }: NotReady): void {
    this.#isWaiting = true
    void ready
      .catch((cause) => this.stop(cause))
      .then(() => {
        this.#isWaiting = false
        this.#host.wake()
      })
  }

  #openFeed(parts: TaskParts): FeedRun | undefined {
    const step = this.stage.steps[0]
    const host = this.#host
    if (step?.kind !== 'feed' || host.runFeed === undefined) return undefined
    const task: FeedTask = {
      ...parts,
      forward: this.#processor.root!,
      publisher: this.#publisher!,
      trouble: (error) => host.trouble(error, this.id),
      stop: (cause) => this.stop(cause),
    }
    return new FeedRun(step, this.confirmed, task, host)
  }

  #openPublisher(): Publisher {
    const { outlet, wake, trouble } = this.#host
    return outlet.publisher(this.id, this.confirmed.commit, {
      changed: () => {
        this.#endIfCommitted()
        this.feed?.changed()
        wake()
      },
      failed: (error) =>
        error instanceof Halt || error instanceof Fenced ? this.end(error) : trouble(error, this.id),
    })
  }

  /** An input that may have to wait for another, or for a backlog, must not take the room of those that flow. */
  #classifyInput(): void {
    const mayWait =
      this.isApart || this.heads.length > 1 || (this.#processor.timetable?.backlogs.length ?? 0) > 0
    for (const { input, of } of this.heads) input.queue.isHeld = mayWait || of.source?.rate !== undefined
  }

  #endIfCommitted(): void {
    const isCommitted = !this.hasMoved && this.#sealed === this.confirmed
    if (this.#stopped && isCommitted && (this.#publisher?.isDrained ?? true)) this.end(this.#stopped.cause)
  }
}
