import type { SinkStep } from '../dsl/graph.ts'
import type { PlannedStage } from '../plan/plan.ts'
import { parseTaskId, type TaskId } from '../plan/task-id.ts'
import type { QueueBudget } from '../pressure/input-queue.ts'
import { type CommitId, commitAfter, randomPart } from '../state/commit-id.ts'
import type { Replica } from '../state/replica.ts'
import { Input } from './input.ts'
import type { Clock } from './ports/clock.ts'
import type { Batch, TaskRow } from './ports/ledger.ts'
import type { Log, ReadRequest } from './ports/log.ts'
import type { Sink } from './ports/sink.ts'
import { Processor } from './processor.ts'
import { TaskState } from './task-state.ts'

/** With more lag than this, a task lets its batch grow. */
const BEHIND_RECORDS = 2000
/** One rejected row foretells more, so tracing goes on for this many records after it. */
const TRACED_RECORDS = 50_000
/** The most records between two looks at the clock. */
const MAX_STRIDE = 64

/** What a task gets from its worker. */
export interface TaskHost {
  log: Log
  clock: Clock
  budget: QueueBudget
  /** Tells the worker's loop that there is work. */
  wake: () => void
}

/** What a task starts from: a row that is this worker's, and a replica that is at its state. */
export interface TaskStart {
  stage: PlannedStage
  row: TaskRow
  replica: Replica
  sinks: Map<SinkStep, Sink>
  /** Rows keep their origin until the batch that passes this offset. */
  traceUntil: number
  /** Whether it commits apart from other tasks until a commit works. */
  suspect: boolean
}

/** One stage running on one partition. After any failure it ends, and another is opened from the ledger. */
export class Task {
  readonly id: TaskId
  /** `<topic>/<partition>`. */
  readonly partitionName: string
  /** Resolves with the cause, once the task has ended. */
  readonly ended: Promise<unknown>
  confirmed: TaskRow
  suspect: boolean
  /** When the open batch began. */
  openedAt = 0
  readonly #clock: Clock
  readonly #topic: string
  readonly #input: Input
  readonly #state: TaskState
  readonly #processor: Processor
  readonly #resolveEnded: (cause: unknown) => void
  /** The row of the commit in flight, or else `confirmed`. */
  #sealed: TaskRow
  #sealedOffset: number
  #traceUntil: number
  /** Set once the task takes no more records. It ends with this cause when all before it is committed. */
  #stopped: { cause: unknown } | undefined
  #hasEnded = false

  constructor({ stage, row, replica, sinks, traceUntil, suspect }: TaskStart, host: TaskHost) {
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
    this.suspect = suspect
    this.#clock = host.clock
    this.#topic = source.topic
    this.#sealedOffset = offset
    this.#traceUntil = traceUntil
    this.#state = new TaskState(plan.stores, replica, row)
    this.#processor = new Processor(source, request, row.streamTime, this.#state, sinks)
    this.#processor.traced = offset < traceUntil
    const { promise, resolve } = Promise.withResolvers<unknown>()
    this.ended = promise
    this.#resolveEnded = resolve
    this.#input = new Input(host.log, request, host.budget, host.wake)
  }

  /** The ids that the task's row may have while the task is this worker's. */
  get ownCommits(): CommitId[] {
    return [this.confirmed.commit, this.#sealed.commit]
  }

  /** About how much memory the open batch takes. */
  get batchBytes(): number {
    return this.#processor.bytes + this.#state.cache.changedBytes
  }

  /** About how much memory the cache's young generation takes. */
  get cacheBytes(): number {
    return this.#state.cache.bytes
  }

  get hasEnded(): boolean {
    return this.#hasEnded
  }

  get hasMoved(): boolean {
    return !this.#hasEnded && (this.#input.offset !== this.#sealedOffset || this.#state.hasMoved)
  }

  get lag(): number {
    return Math.max(0, this.#input.lag)
  }

  get isBehind(): boolean {
    return this.#stopped === undefined && this.lag > BEHIND_RECORDS
  }

  /** The offset up to which its successor must trace rows, if this task ends on a rejected one. */
  get retraceUntil(): number {
    return this.#sealedOffset + TRACED_RECORDS
  }

  /** Works until `deadline`, or until it has added `room` bytes. Returns whether there was anything to do. */
  step(deadline: number, room: number): boolean {
    if (this.#hasEnded || this.#stopped) return false
    if (!this.hasMoved) this.openedAt = this.#clock.now()
    let worked = false
    try {
      while (this.#state.step()) {
        if (this.#clock.now() >= deadline) return true
        worked = true
      }
      if (room <= 0) return this.#processor.presort() || worked
      return this.#process(deadline, this.batchBytes + this.cacheBytes + room) || worked
    } catch (cause) {
      this.stop(cause)
      return true
    }
  }

  /** Closes the open batch. No other batch of this task may be in flight. */
  seal(): Batch {
    const previous = this.#sealed
    const { offset } = this.#input
    const row: TaskRow = {
      ...previous,
      commit: commitAfter(previous.commit, randomPart(this.#clock.random())),
      positions: { [this.#topic]: { ...previous.positions[this.#topic]!, offset } },
      streamTime: this.#processor.streamTime,
    }
    const batch = { previous: previous.commit, row, ...this.#state.seal(row), ...this.#processor.drain() }
    this.#sealed = row
    this.#sealedOffset = offset
    this.#processor.traced = offset < this.#traceUntil
    return batch
  }

  /** Frees cache. Only straight after `seal`, or while the task has not moved and has no batch in flight. */
  age(): void {
    this.#state.cache.age()
  }

  confirm(batch: Batch, hadRejectedRows: boolean): void {
    this.confirmed = batch.row
    this.suspect = false
    if (hadRejectedRows) this.#traceUntil = this.retraceUntil
    this.#state.confirm(batch)
    this.#endIfCommitted()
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

  #process(deadline: number, maxBytes: number): boolean {
    const input = this.#input
    // The stride starts at one, so that slow callbacks do not hold the thread for many records.
    for (let stride = 1; ; stride = Math.min(2 * stride, MAX_STRIDE)) {
      for (let i = 0; i < stride; i++) {
        const record = input.next()
        if (record === undefined) return stride > 1
        this.#processor.process(record)
        input.offset = record.offset + 1
      }
      if (this.#clock.now() >= deadline || this.batchBytes + this.cacheBytes >= maxBytes) return true
    }
  }

  #endIfCommitted(): void {
    if (this.#stopped && !this.hasMoved && this.#sealed === this.confirmed) this.end(this.#stopped.cause)
  }
}
