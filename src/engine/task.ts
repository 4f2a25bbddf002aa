import type { SinkStep } from '../dsl/sinks.ts'
import type { PlannedStage } from '../plan/plan.ts'
import { parseTaskId, type TaskId } from '../plan/task-id.ts'
import type { Stretch } from '../pressure/flood-guard.ts'
import { type CommitId, commitAfter, randomPart } from '../state/commit-id.ts'
import type { Replica } from '../state/replica.ts'
import type { Caution } from './caution.ts'
import { Input, type InputHost } from './input.ts'
import type { Clock } from './ports/clock.ts'
import type { Batch, DeadLetter, TaskRow } from './ports/ledger.ts'
import type { ReadRequest } from './ports/log.ts'
import type { Sink } from './ports/sink.ts'
import { Processor } from './processor.ts'
import { TaskState } from './task-state.ts'

/** With more lag than this, a task lets its batch grow. */
const BEHIND_RECORDS = 2000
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
}

/** One stage running on one partition. After any failure it ends, and another is opened from the ledger. */
export class Task {
  readonly id: TaskId
  readonly stage: PlannedStage
  /** `<topic>/<partition>`. */
  readonly partitionName: string
  /** Resolves with the cause, once the task has ended. */
  readonly ended: Promise<unknown>
  confirmed: TaskRow
  /** When the open batch began. */
  openedAt = 0
  readonly #clock: Clock
  readonly #topic: string
  readonly #input: Input
  readonly #state: TaskState
  readonly #processor: Processor
  readonly #caution: Caution
  readonly #resolveEnded: (cause: unknown) => void
  /** The row of the commit in flight, or else `confirmed`. */
  #sealed: TaskRow
  /** The input of the commit in flight, or else none, at the confirmed offset. */
  #stretch: Stretch
  /** Set once the task takes no more records. It ends with this cause when all before it is committed. */
  #stopped: { cause: unknown } | undefined
  #hasEnded = false

  constructor({ stage, row, replica, sinks, caution }: TaskStart, host: InputHost) {
    const { source, plan } = stage
    const { cluster, id, offset } = row.positions[source.topic]!
    const request: ReadRequest = {
      topic: { name: source.topic, cluster, id, partitions: plan.partitions },
      partition: parseTaskId(row.task).partition,
      offset,
      fixedPartitions: plan.stores.length > 0,
    }
    this.id = row.task
    this.partitionName = `${source.topic}/${request.partition}`
    this.confirmed = this.#sealed = row
    this.stage = stage
    this.#clock = host.clock
    this.#topic = source.topic
    this.#stretch = { from: offset, to: offset, records: 0 }
    this.#caution = caution
    this.#state = new TaskState(plan.stores, replica, row)
    this.#processor = new Processor(source, request, row.streamTime, this.#state, sinks)
    this.#processor.traced = offset < caution.traceUntil
    const { promise, resolve } = Promise.withResolvers<unknown>()
    this.ended = promise
    this.#resolveEnded = resolve
    this.#input = new Input(request, source.lossy, host)
    this.#classifyInput()
  }

  /** The ids that the task's row may have while the task is this worker's. */
  get ownCommits(): CommitId[] {
    return [this.confirmed.commit, this.#sealed.commit]
  }

  /** About how much memory the open batch takes. */
  get batchBytes(): number {
    return this.#processor.bytes + this.#state.cache.changedBytes
  }

  get batchRecords(): number {
    return this.#processor.records
  }

  /** About how much memory the cache's young generation takes. */
  get cacheBytes(): number {
    return this.#state.cache.bytes
  }

  get hasEnded(): boolean {
    return this.#hasEnded
  }

  get hasMoved(): boolean {
    return !this.#hasEnded && (this.#input.offset !== this.#stretch.to || this.#state.hasMoved)
  }

  get lag(): number {
    return Math.max(0, this.#input.lag)
  }

  get isBehind(): boolean {
    return this.#stopped === undefined && this.lag > BEHIND_RECORDS
  }

  /** Whether it has processed all that it is going to, unless more is fetched. */
  get isDry(): boolean {
    return this.#stopped !== undefined || this.#input.isDry
  }

  /** Whether the log has shown that there is nothing left to commit. */
  get isAtRest(): boolean {
    return this.#input.queue.isLevel && this.lag === 0 && !this.hasMoved && this.#sealed === this.confirmed
  }

  /** Whether it has yet to get past a commit that failed. */
  get isApart(): boolean {
    return this.#stretch.from < this.#caution.apartUntil
  }

  /** Applies the age rule, and lets a lossy source shed. Returns whether its oldest record is overdue. */
  press(now: number, isSinkStrained: boolean): boolean {
    const isOverdue = this.#input.queue.checkAge(now)
    this.#input.press(isOverdue || isSinkStrained)
    return isOverdue
  }

  /** Works until `deadline`, or until it has used its allowance. Returns whether there was anything to do. */
  step(deadline: number, { bytes, records }: Allowance): boolean {
    if (this.#hasEnded || this.#stopped) return false
    if (!this.hasMoved) this.openedAt = this.#clock.now()
    let worked = false
    try {
      while (this.#state.step()) {
        if (this.#clock.now() >= deadline) return true
        worked = true
      }
      if (bytes <= 0) return this.#processor.presort() || worked
      if (records <= 0) return worked
      const maxBytes = this.batchBytes + this.cacheBytes + bytes
      return this.#process(deadline, maxBytes, this.batchRecords + records) || worked
    } catch (cause) {
      this.stop(cause)
      return true
    }
  }

  /** Closes the open batch. No other batch of this task may be in flight. */
  seal(): Batch {
    const previous = this.#sealed
    const { offset, dropped } = this.#input
    const row: TaskRow = {
      ...previous,
      commit: commitAfter(previous.commit, randomPart(this.#clock.random())),
      positions: { [this.#topic]: { ...previous.positions[this.#topic]!, offset } },
      streamTime: this.#processor.streamTime,
    }
    const { suspects, traceUntil } = this.#caution
    const batch = {
      previous: previous.commit,
      row,
      dropped,
      suspects,
      ...this.#state.seal(row),
      ...this.#processor.drain(),
    }
    this.#sealed = row
    this.#stretch = { from: this.#stretch.to, to: offset, records: batch.records + dropped }
    this.#input.dropped = 0
    this.#processor.traced = offset < traceUntil
    return batch
  }

  /** Frees cache. Only straight after `seal`, or while the task has not moved and has no batch in flight. */
  age(): void {
    this.#state.cache.age()
  }

  /** Throws `Flood` unless the batch in flight may be committed with these dead letters. */
  vet(deadLetters: DeadLetter[]): void {
    this.#caution.vet(this.#stretch, deadLetters)
  }

  /** `deadLetters` has the batch's own, and those of rows that the server has rejected. */
  confirm(batch: Batch, deadLetters: DeadLetter[]): void {
    const { to } = this.#stretch
    this.confirmed = batch.row
    this.#caution.committed(this.#stretch, deadLetters, deadLetters.length > batch.deadLetters.length)
    this.#stretch = { from: to, to, records: 0 }
    this.#classifyInput()
    this.#state.confirm(batch)
    this.#endIfCommitted()
  }

  /** Ends the task because the batch in flight has failed. */
  fail(error: unknown): void {
    if (this.#hasEnded) return
    const { from, to } = this.#stretch
    // A batch with only a part of a snapshot moves no offset.
    this.#caution.failed(error, Math.max(to, from + 1))
    this.end(error)
  }

  /** Takes no more records, and ends once those that it has processed are committed. */
  stop(cause: unknown): void {
    this.#stopped ??= { cause }
    this.#endIfCommitted()
  }

  /** Drops the task's batches. */
  end(cause: unknown): void {
    if (this.#hasEnded) return
    this.#hasEnded = true
    this.#input.close()
    this.#resolveEnded(cause)
  }

  #process(deadline: number, maxBytes: number, maxRecords: number): boolean {
    const input = this.#input
    const processor = this.#processor
    const before = processor.records
    // The stride starts at one, so that slow callbacks do not hold the thread for many records.
    for (let stride = 1; ; stride = Math.min(2 * stride, MAX_STRIDE, maxRecords - processor.records)) {
      for (let i = 0; i < stride; i++) {
        const record = input.next()
        if (record === undefined) break
        processor.process(record)
        input.offset = record.offset + 1
      }
      if (input.isDry) return processor.records > before
      const isFull = processor.records >= maxRecords || this.batchBytes + this.cacheBytes >= maxBytes
      if (isFull || this.#clock.now() >= deadline) return true
    }
  }

  #classifyInput(): void {
    this.#input.queue.isHeld = this.isApart || this.stage.source.rate !== undefined
  }

  #endIfCommitted(): void {
    if (this.#stopped && !this.hasMoved && this.#sealed === this.confirmed) this.end(this.#stopped.cause)
  }
}
