import type { Hold, Registration, TaskRow } from '../../../src/engine/ports/ledger.ts'
import type { Output } from '../../../src/engine/ports/output.ts'
import type { Plan } from '../../../src/plan/plan.ts'
import { parseTaskId, type TaskId } from '../../../src/plan/task-id.ts'
import { type CommitId, sequenceOf } from '../../../src/state/commit-id.ts'
import { MemoryOutbox } from '../../../src/testing/edges/memory-outbox.ts'
import { registerTasks, type TaskRecord } from '../../../src/testing/edges/task-record.ts'
import type { Effects } from '../workload/compare.ts'
import type { World } from '../world/world.ts'
import { Transaction } from './transaction.ts'

/** What a transaction does to one task and to the user's tables. */
export interface Update extends Effects {
  before: TaskRecord
  after: TaskRecord
  output?: Output | undefined
}

/** The Postgres server that all workers share: committed data, row locks, outages and failovers. */
export class Database {
  readonly tasks = new Map<TaskId, TaskRecord>()
  /** Committed transactions, oldest first. The user's tables are what their updates add up to. */
  readonly journal: Update[][] = []
  readonly outbox = new MemoryOutbox(this.tasks)
  readonly locks = new Map<TaskId, Transaction>()
  readonly open = new Set<Transaction>()
  /** The task that reads each `<topic>/<partition>`. */
  readonly readers = new Map<string, TaskId>()
  holds: Hold[] = []
  catalog = 0
  onCommit: (update: Update) => void = () => {}
  readonly #world: World
  /** The highest that were ever committed, lost commits included. */
  readonly #peakSequences = new Map<TaskId, number>()
  readonly #peakOffsets = new Map<string, number>()
  /** The outbox as it was before each transaction of the journal. */
  readonly #outboxes: MemoryOutbox['trays'][] = []
  #plan: Plan = { stages: [], retired: [] }

  constructor(world: World) {
    this.#world = world
  }

  /** The fence. */
  isAt(task: TaskId, commit: CommitId): boolean {
    return this.tasks.get(task)!.row.commit === commit
  }

  committedOffset(partition: string): number {
    const task = this.readers.get(partition)
    return task === undefined ? 0 : this.tasks.get(task)!.row.positions[partition.split('/')[0]].offset
  }

  peakOffset(partition: string): number {
    return this.#peakOffsets.get(partition) ?? 0
  }

  readPlan(): Plan {
    return structuredClone(this.#plan)
  }

  register(upgrade: (stored: Plan) => Registration): Plan {
    const { plan, start } = upgrade(structuredClone(this.#plan))
    this.#plan = structuredClone(plan)
    registerTasks(this.tasks, { plan, start })
    for (const [task, { row }] of this.tasks) {
      for (const topic in row.positions) this.readers.set(`${topic}/${parseTaskId(task).partition}`, task)
    }
    return plan
  }

  begin(): Transaction {
    return new Transaction(this.#world, this)
  }

  apply(updates: Update[]): void {
    if (updates.length === 0) return
    this.journal.push(updates)
    this.#outboxes.push(new Map(this.outbox.trays))
    for (const update of updates) {
      const { row } = update.after
      const peak = this.#peakSequences.get(row.task) ?? 0
      const sequence = sequenceOf(row.commit)
      if (sequence <= peak) this.#world.count('sequence number reused')
      this.#peakSequences.set(row.task, Math.max(peak, sequence))
      for (const [topic, { offset }] of Object.entries(row.positions)) {
        const partition = `${topic}/${parseTaskId(row.task).partition}`
        this.#peakOffsets.set(partition, Math.max(this.peakOffset(partition), offset))
      }
      this.#world.say(`ledger: ${row.task} is at ${row.commit}, state ${row.state}, offset ${offsetOf(row)}`)
      this.tasks.set(row.task, update.after)
      if (update.output) this.outbox.add(row.task, row.commit, update.output)
      this.onCommit(update)
    }
  }

  goDown(ms: number): void {
    this.#world.begin('ledger outage', ms)
    for (const transaction of this.open) transaction.end()
  }

  /** A replica that lacks the last commits takes over. */
  failOver(lostCommits: number, downMs: number): void {
    this.goDown(downMs)
    const lost = this.journal.splice(-lostCommits).flat()
    for (const { before } of lost.toReversed()) this.tasks.set(before.row.task, before)
    if (lost.length === 0) return
    this.#world.count('ledger failover')
    this.#world.mayHalt ||= this.outbox.trays.size > 0
    this.outbox.trays = this.#outboxes.splice(-lostCommits)[0]
  }
}

/** In the task's first topic. */
export function offsetOf({ positions }: TaskRow): number {
  return Object.values(positions)[0]!.offset
}
