import pLimit from 'p-limit'
import type { SinkStep } from '../../../src/dsl/sinks.ts'
import {
  type Batch,
  CatalogChanged,
  type Changes,
  type CommitTerms,
  type DeadLetter,
  Fenced,
  type Hold,
  type Ledger,
  type Registration,
  RowRejected,
  type TaskRow,
} from '../../../src/engine/ports/ledger.ts'
import { MillraceError, Trouble } from '../../../src/error.ts'
import type { Plan } from '../../../src/plan/plan.ts'
import type { TaskId } from '../../../src/plan/task-id.ts'
import type { CommitId } from '../../../src/state/commit-id.ts'
import {
  changesBetween,
  chunksFrom,
  copyRow,
  recordAfter,
  recordAfterClaim,
  type TaskRecord,
} from '../../../src/testing/edges/task-record.ts'
import type { Process } from '../world/process.ts'
import type { World } from '../world/world.ts'
import type { Database, Update } from './database.ts'
import { Link } from './link.ts'
import { FakeOutbox } from './outbox.ts'
import { type FakeRow, type FakeRows, FakeSink } from './sink.ts'
import type { Transaction } from './transaction.ts'

// The timeouts and the connection counts are those of the Postgres ledger.
const PATIENCE_MS = 3000

/** One worker's ledger, statement for statement as `PostgresLedger` does it. */
export class FakeLedger implements Ledger {
  readonly outbox: FakeOutbox
  readonly #world: World
  readonly #database: Database
  readonly #link: Link
  readonly #commits = pLimit(1)
  readonly #others = pLimit(2)

  constructor(world: World, process: Process, database: Database) {
    this.#world = world
    this.#database = database
    this.#link = new Link(world, process, database)
    this.outbox = new FakeOutbox(this.#link, database.outbox)
  }

  prepare(): Promise<void> {
    return this.#query(() => {})
  }

  readPlan(): Promise<Plan> {
    return this.#query(() => this.#database.readPlan())
  }

  register(upgrade: (stored: Plan) => Registration): Promise<Plan> {
    return this.#query(() => this.#database.register(upgrade))
  }

  sinks(steps: SinkStep[]): Promise<Map<SinkStep, FakeSink>> {
    return this.#query(() => {
      this.#checkGrant()
      const open = (table: string): FakeSink =>
        new FakeSink(
          table,
          this.#database.catalog,
          table === 'counts' && this.#world.suffers('column missing'),
        )
      const byTable = new Map(steps.map(({ table }) => [table, open(table)]))
      return new Map(steps.map((step) => [step, byTable.get(step.table)!]))
    })
  }

  rows(): Promise<TaskRow[]> {
    return this.#query(() => [...this.#database.tasks.values()].map(({ row }) => copyRow(row)))
  }

  row(task: TaskId): Promise<TaskRow> {
    return this.#query(() => copyRow(this.#record(task).row))
  }

  settledRow(task: TaskId): Promise<TaskRow> {
    return this.#withTaskLock(task, () => copyRow(this.#record(task).row))
  }

  claim(task: TaskId, revision: number, random: string): Promise<TaskRow | undefined> {
    return this.#withTaskLock(task, (transaction) => {
      const before = this.#record(task)
      const after = recordAfterClaim(before, revision, random)
      if (after) transaction.updates.push({ before, after, writes: [], deadLetters: [] })
      return after && copyRow(after.row)
    })
  }

  commit(batches: Batch[], terms: CommitTerms): Promise<DeadLetter[]> {
    const write = async (transaction: Transaction): Promise<DeadLetter[]> => {
      await this.#fence(transaction, batches, terms.lockMs)
      if (this.#world.suffers('deadlock') || this.#world.strikes('deadlock', 0.03)) {
        throw new MillraceError('DEADLOCK', 'deadlock detected')
      }
      const rejected: DeadLetter[] = []
      for (const batch of batches) transaction.updates.push(this.#write(batch, rejected))
      terms.vet(rejected)
      return rejected
    }
    return (terms.isApart ? this.#others : this.#commits)(() => this.#link.transaction(write))
  }

  probe(): Promise<void> {
    return this.#commits(() => this.#link.transaction(async () => {}))
  }

  unpublished(): Promise<{ task: TaskId; seq: number }[]> {
    return this.#query(() => this.#database.outbox.unpublished())
  }

  holds(): Promise<Hold[]> {
    return this.#query(() => [...this.#database.holds])
  }

  async recordFlood(): Promise<void> {
    this.#world.fail('P8: a few dead letters were taken for a flood')
  }

  changes(task: TaskId, after: number, until: number): Promise<Changes[]> {
    return this.#query(() => this.#page(changesBetween(this.#record(task), after, until), 200))
  }

  chunks(task: TaskId, snapshot: CommitId, firstChunk: number): Promise<Buffer[]> {
    return this.#query(() => this.#page(chunksFrom(this.#record(task), snapshot, firstChunk), 8))
  }

  #record(task: TaskId): TaskRecord {
    return this.#database.tasks.get(task)!
  }

  #query<T>(statement: () => T): Promise<T> {
    return this.#others(() => this.#link.query(statement))
  }

  #page<T>(rows: T[], most: number): T[] {
    return rows.slice(0, Math.ceil(this.#world.random.spread(0.5, most)))
  }

  async #withTaskLock<T>(task: TaskId, work: (transaction: Transaction) => T): Promise<T> {
    const locked = async (transaction: Transaction): Promise<T> => {
      await transaction.lock(task, PATIENCE_MS)
      return work(transaction)
    }
    const attempt = (): Promise<T> => this.#others(() => this.#link.transaction(locked))
    try {
      return await attempt()
    } catch (error) {
      if ((error as MillraceError).code !== 'LOCK_TIMEOUT') throw error
      await this.#query(() => this.#endHolder(task))
      return attempt()
    }
  }

  #endHolder(task: TaskId): void {
    const holder = this.#database.locks.get(task)
    if (holder === undefined || this.#world.timeline.now - holder.startedAt < PATIENCE_MS) return
    this.#world.count('lock holder ended')
    holder.end()
  }

  /** Read committed: a row that does not match is not waited for, and one that was waited for is read again. */
  async #fence(transaction: Transaction, batches: Batch[], lockMs: number): Promise<void> {
    const matches = ({ row, previous }: Batch): boolean => this.#database.isAt(row.task, previous)
    const held = batches.filter(matches).sort((a, b) => (a.row.task < b.row.task ? -1 : 1))
    for (const { row } of held) await transaction.lock(row.task, lockMs)
    const fenced = batches.filter((batch) => !held.includes(batch) || !matches(batch))
    if (fenced.length === 0) return
    this.#world.count('commit fenced')
    throw new Fenced(fenced.map(({ row }) => row.task))
  }

  #write(batch: Batch, rejected: DeadLetter[]): Update {
    const before = this.#record(batch.row.task)
    const after = recordAfter(before, batch)
    const update: Update = {
      before,
      after,
      writes: [],
      deadLetters: [...batch.deadLetters],
      output: batch.output,
    }
    for (const [sink, { list: rows }] of batch.rows as Map<FakeSink, FakeRows>) {
      if (rows.length > 0) this.#checkGrant()
      for (const row of rows) {
        if (!row.rejected) update.writes.push(row.write)
        else update.deadLetters.push(this.#reject(row))
      }
      if (sink.catalog !== this.#database.catalog && rows.length + batch.deadLetters.length > 0) {
        this.#world.count('catalog change')
        throw new CatalogChanged('TABLE_CHANGED', `table ${sink.table} has changed`)
      }
    }
    rejected.push(...update.deadLetters.slice(batch.deadLetters.length))
    if (batch.snapshot?.firstChunk) this.#world.count('snapshot spans commits')
    return update
  }

  #reject({ origin, write }: FakeRow): DeadLetter {
    this.#world.count(origin ? 'row rejected traced' : 'row rejected untraced')
    if (origin === undefined) throw new RowRejected('ROW_REJECTED', 'Postgres rejected a row')
    return { ...origin, step: `write ${write.table}`, code: 'ROW_REJECTED', reason: 'a check fails' }
  }

  #checkGrant(): void {
    if (this.#world.suffers('table trouble')) throw new Trouble('GRANT_MISSING', 'a grant is missing')
  }
}
