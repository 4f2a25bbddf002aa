import { Halt } from '../error.ts'
import { namesOf } from '../plan/stages.ts'
import { parseTaskId, type TaskId } from '../plan/task-id.ts'
import { type CommitId, commitAfter, randomPart } from '../state/commit-id.ts'
import type { Caution } from './caution.ts'
import { CommitTrack } from './commit-track.ts'
import type { PlannedStage } from './deployment.ts'
import { FeedRun, type FeedTask } from './feed/feed-run.ts'
import { OpenBatch } from './open-batch.ts'
import { type Batch, type DeadLetter, Fenced, type TaskRow } from './ports/ledger.ts'
import type { Publisher } from './ports/output.ts'
import { Processor } from './processor.ts'
import type { Head } from './read/head.ts'
import { BEHIND_RECORDS, Inputs } from './read/inputs.ts'
import { type Allowance, Runner } from './runner.ts'
import type { TaskParts } from './task-context.ts'
import type { TaskHost, TaskStart } from './task-host.ts'
import { TaskState } from './task-state.ts'
import { EventTime } from './time/event-time.ts'
import { Quiet } from './time/quiet.ts'
import { Timetable } from './time/timetable.ts'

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
  readonly #runner: Runner
  readonly #track: CommitTrack
  readonly #closed = new AbortController()
  readonly #resolveEnded: (cause: unknown) => void
  /** Set once the task takes no more records. It ends with this cause when all before it is committed. */
  #stopped: { cause: unknown } | undefined
  #hasEnded = false

  constructor({ stage, row, replica, sinks, caution, replays }: TaskStart, host: TaskHost) {
    const { clock, outlet, pools, wake } = host
    const id = row.task
    this.id = id
    this.partitionName = `${stage.name}/${parseTaskId(id).partition}`
    this.stage = stage
    this.#host = host
    this.#caution = caution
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
    if (stage.plan.hasOutput) this.#publisher = this.#openPublisher(row)
    this.feed = this.#openFeed(parts, row)
    const { heads } = this.#inputs
    const progress = this.#progress
    this.#track = new CommitTrack(row, progress)
    this.#runner = new Runner({
      ...parts,
      state: this.#state,
      inputs: this.#inputs,
      processor: this.#processor,
      feed: this.feed,
      publisher: this.#publisher,
      stop: (cause) => this.stop(cause),
    })
    this.#processor.traced = progress < caution.traceUntil
    const hasOwnTime = stage.inputs.some(({ source, isTimed }) => source && isTimed)
    if (stage.usesTime && hasOwnTime) this.quiet = new Quiet(stage, heads, time, timetable)
    this.#classifyInput()
  }

  get confirmed(): TaskRow {
    return this.#track.confirmed
  }

  /** The ids that the task's row may have while the task is this worker's. */
  get ownCommits(): CommitId[] {
    return [this.confirmed.commit, this.#track.sealed.commit]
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

  /** What counts against an `Allowance` of bytes. */
  get usedBytes(): number {
    return this.#runner.usedBytes
  }

  /** About how much memory the cache's young generation takes. */
  get cacheBytes(): number {
    return this.#state.cache.bytes
  }

  /** How many units it has run and not committed. */
  get inFlight(): number {
    return this.#batch.records + this.#track.stretch.records
  }

  get hasEnded(): boolean {
    return this.#hasEnded
  }

  get hasMoved(): boolean {
    if (this.#hasEnded) return false
    if (this.#batch.records > 0 || this.#progress !== this.#track.stretch.to || this.#state.hasMoved)
      return true
    const { timetable, hasNews } = this.#processor
    return (
      hasNews ||
      this.feed?.hasMoved === true ||
      this.#track.owesSchedule ||
      (timetable?.isSettled === true && this.#track.sealed.schedule?.isSettled === false)
    )
  }

  get lag(): number {
    return this.#inputs.lag
  }

  /** Whether it may be further behind than `lag` says. */
  get isShutOut(): boolean {
    return this.heads.some(({ input }) => input.queue.isShutOut)
  }

  /** Whether a backlog keeps it from taking records. Its batch must not wait then, since that holds calls back. */
  get isFull(): boolean {
    return this.#processor.timetable?.isFull ?? false
  }

  get isBehind(): boolean {
    if (this.#stopped !== undefined || this.isFull) return false
    const backlogs = this.#processor.timetable?.backlogs ?? []
    return (this.feed ?? this.#inputs).isBehind || backlogs.some(({ lag = 0 }) => lag > BEHIND_RECORDS)
  }

  /** Whether it has processed all that it is going to, unless more is fetched. */
  get isDry(): boolean {
    return this.#stopped !== undefined || this.isFull || this.#inputs.isDry
  }

  /** Whether the log has shown that there is nothing left to commit. */
  get isAtRest(): boolean {
    return this.#inputs.isLevel && !this.hasMoved && !this.#track.isInFlight
  }

  /** Whether its last confirmed commit left nothing undone that was due. */
  get isSettled(): boolean {
    return this.#track.isSettled
  }

  /** Whether it has replays, or records that waited behind them, still to run or to commit. */
  get isReplaying(): boolean {
    const { mender } = this.#processor
    return mender.mayHaveWork || mender.done > this.#track.mended
  }

  /** Whether it has yet to get past a commit that failed. */
  get isApart(): boolean {
    return this.#track.stretch.from < this.#caution.apartUntil
  }

  /** How many promises of user code it waits for. */
  get outsideWaits(): number {
    const backlogs = this.#processor.timetable?.backlogs ?? []
    return backlogs.reduce((sum, { waits }) => sum + waits, Number(this.#runner.isWaiting))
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

  /** Gives it a turn. Returns whether there was anything to do. */
  step(deadline: number, allowance: Allowance): boolean {
    if (this.#hasEnded || this.#stopped) return false
    if (!this.hasMoved) this.openedAt = this.#host.clock.now()
    return this.#runner.step(deadline, allowance)
  }

  /** Closes the open batch. No other batch of this task may be in flight. */
  seal(): Batch {
    const { clock } = this.#host
    const previous = this.#track.sealed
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
    this.#track.seal(row, progress, batch.records - deferred + batch.dropped, this.#processor.mender.done)
    this.isNew = false
    this.#processor.traced = progress < traceUntil
    return batch
  }

  /** Treats its sources as ended, and lets so much event time pass. */
  endTime(passedMs: number): void {
    if (this.quiet === undefined) return
    this.quiet.end(passedMs)
    this.#track.owesSchedule = true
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
    this.#caution.vet(this.#track.stretch, deadLetters)
  }

  /** `deadLetters` has the batch's own, and those of rows that the server has rejected. */
  confirm(batch: Batch, deadLetters: DeadLetter[]): void {
    this.#caution.committed(this.#track.stretch, deadLetters, deadLetters.length > batch.deadLetters.length)
    this.#track.confirm()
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
    const { from, to } = this.#track.stretch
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
    this.#runner.close()
    this.#closed.abort()
    this.#resolveEnded(cause)
  }

  get #progress(): number {
    return this.feed?.progress ?? this.#inputs.progress
  }

  #openFeed(parts: TaskParts, row: TaskRow): FeedRun | undefined {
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
    return new FeedRun(step, row, task, host)
  }

  #openPublisher({ commit }: TaskRow): Publisher {
    const { outlet, wake, trouble } = this.#host
    return outlet.publisher(this.id, commit, {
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
    const isCommitted = !this.hasMoved && !this.#track.isInFlight
    if (this.#stopped && isCommitted && (this.#publisher?.isDrained ?? true)) this.end(this.#stopped.cause)
  }
}
