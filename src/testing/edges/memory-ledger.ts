import { type SinkStep, targetOf } from '../../dsl/sinks.ts'
import type { Clock } from '../../engine/ports/clock.ts'
import {
  type Batch,
  type Changes,
  type DeadLetter,
  Fenced,
  filed,
  type Hold,
  type Ledger,
  type Registration,
  type Replay,
  type TaskRow,
} from '../../engine/ports/ledger.ts'
import type { Sink } from '../../engine/ports/sink.ts'
import type { Plan } from '../../plan/plan.ts'
import type { TaskId } from '../../plan/task-id.ts'
import type { CommitId } from '../../state/commit-id.ts'
import { DedupLog } from './dedup-log.ts'
import { MemoryOutbox } from './memory-outbox.ts'
import { MemoryTable } from './memory-table.ts'
import {
  changesBetween,
  chunksFrom,
  copyRow,
  recordAfter,
  recordAfterClaim,
  registerTasks,
  type TaskRecord,
} from './task-record.ts'
import type { MemoryRows } from './write-buffer.ts'

/** A ledger that never fails. It runs no SQL, and has no operator to pause it. */
export class MemoryLedger implements Ledger {
  plan: Plan = { stages: [], retired: [] }
  readonly tasks = new Map<TaskId, TaskRecord>()
  /** By the name that steps give them. */
  readonly tables = new Map<string, MemoryTable>()
  readonly outbox: MemoryOutbox = new MemoryOutbox(this.tasks)
  readonly deadLetters: DeadLetter[] = []
  readonly #dedupLog: DedupLog

  constructor(clock: Clock) {
    this.#dedupLog = new DedupLog(clock)
  }

  async prepare(): Promise<void> {}

  async readPlan(): Promise<Plan> {
    return structuredClone(this.plan)
  }

  async register(upgrade: (stored: Plan) => Registration): Promise<Plan> {
    const registration = upgrade(structuredClone(this.plan))
    this.plan = structuredClone(registration.plan)
    registerTasks(this.tasks, registration)
    return registration.plan
  }

  async sinks(steps: SinkStep[]): Promise<Map<SinkStep, Sink>> {
    for (const table of steps.map(targetOf))
      if (!this.tables.has(table)) this.tables.set(table, new MemoryTable())
    return new Map(steps.map((step) => [step, this.tables.get(targetOf(step))!]))
  }

  async rows(): Promise<TaskRow[]> {
    return [...this.tasks.values()].map(({ row }) => copyRow(row))
  }

  async row(task: TaskId): Promise<TaskRow> {
    return copyRow(this.#record(task).row)
  }

  settledRow(task: TaskId): Promise<TaskRow> {
    return this.row(task)
  }

  async claim(task: TaskId, revision: number, random: string): Promise<TaskRow | undefined> {
    const claimed = recordAfterClaim(this.#record(task), revision, random)
    if (claimed !== undefined) this.tasks.set(task, claimed)
    return claimed && copyRow(claimed.row)
  }

  async commit(batches: Batch[]): Promise<DeadLetter[]> {
    const fenced = batches.filter(({ row, previous }) => this.#record(row.task).row.commit !== previous)
    if (fenced.length > 0) throw new Fenced(fenced.map(({ row }) => row.task))
    for (const batch of batches) {
      this.tasks.set(batch.row.task, recordAfter(this.#record(batch.row.task), batch))
      this.#write(batch)
      if (batch.output) this.outbox.add(batch.row.task, batch.row.commit, batch.output)
      for (const deadLetter of batch.deadLetters) this.deadLetters.push(filed(deadLetter))
    }
    return []
  }

  async probe(): Promise<void> {}

  async trimOnce(): Promise<boolean> {
    return false
  }

  async unpublished(): Promise<{ task: TaskId; seq: number }[]> {
    return this.outbox.unpublished()
  }

  async holds(): Promise<Hold[]> {
    return []
  }

  async replays(): Promise<Replay[]> {
    return []
  }

  async retryWaiting(): Promise<void> {}

  async expireDeadLetters(): Promise<boolean> {
    return false
  }

  async recordFlood(): Promise<void> {}

  async changes(task: TaskId, after: number, until: number): Promise<Changes[]> {
    return changesBetween(this.#record(task), after, until)
  }

  async chunks(task: TaskId, snapshot: CommitId, firstChunk: number): Promise<Buffer[]> {
    return chunksFrom(this.#record(task), snapshot, firstChunk)
  }

  #write({ rows }: Batch): void {
    for (const [table, { writes }] of rows as Map<MemoryTable, MemoryRows>) {
      for (const write of writes)
        if (write.once === undefined || this.#dedupLog.admit(write.once)) table.write(write)
    }
  }

  #record(task: TaskId): TaskRecord {
    return this.tasks.get(task)!
  }
}
