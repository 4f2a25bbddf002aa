import type { SinkStep } from '../../dsl/sinks.ts'
import type {
  Batch,
  Changes,
  CommitTerms,
  DeadLetter,
  Flood,
  Hold,
  Ledger,
  Registration,
  Replay,
  TaskRow,
} from '../../engine/ports/ledger.ts'
import type { Sink } from '../../engine/ports/sink.ts'
import { emptyPlan, type Plan } from '../../plan/plan.ts'
import type { TaskId } from '../../plan/task-id.ts'
import type { CommitId } from '../../state/commit-id.ts'
import { Deposed } from '../connection-error.ts'
import { explain } from '../server-error.ts'
import { trimOnce } from '../sink/once-log.ts'
import { Sinks } from '../sink/sinks.ts'
import type { Database } from '../sql.ts'
import { readChanges, readChunks } from './changelog.ts'
import { commit } from './commit.ts'
import { readHolds, recordFlood } from './holds.ts'
import { expireLetters } from './letter-actions.ts'
import { readUnpublished } from './outbox.ts'
import { readPlan, registerPlan } from './plans.ts'
import { readReplays, retryWaiting } from './replays.ts'
import { migrate } from './schema.ts'
import { withTaskLock } from './task-lock.ts'
import { nextCommitSql, OF_TASK, readRow, readRows, TASK_ROW, taskKey } from './task-rows.ts'
import { transactionSettings } from './transaction-settings.ts'

const CLAIM = `update millrace.tasks set commit_id = ${nextCommitSql('$5')}, committed_at = now(),
  claim_seq = split_part(commit_id, '.', 1)::bigint + 1
  where ${OF_TASK} and revision = $4 returning ${TASK_ROW}`

const PROBE = 'update millrace.plans set application = application where application = $1'

/** The ledger in the `millrace` schema. */
export class PostgresLedger implements Ledger {
  readonly #application: string
  readonly #commits: Database
  readonly #database: Database
  readonly #sinks: Sinks

  /** Commits may have a connection of their own, so that they never queue behind a restore or a claim. */
  constructor(application: string, database: Database, commits: Database = database) {
    this.#application = application
    this.#database = database
    this.#commits = commits
    this.#sinks = new Sinks(database, application)
  }

  async prepare(setup: string[]): Promise<void> {
    await explained('read the millrace schema', migrate(this.#database, this.#application, setup))
  }

  register(upgrade: (stored: Plan) => Registration): Promise<Plan> {
    const plan = this.#database.transaction((transaction) =>
      registerPlan(transaction, this.#application, upgrade),
    )
    return explained('record the plan', plan)
  }

  sinks(steps: SinkStep[]): Promise<Map<SinkStep, Sink>> {
    return explained('read the catalog', this.#sinks.open(steps))
  }

  async readPlan(): Promise<Plan> {
    return (await explained('read the plan', readPlan(this.#database, this.#application))) ?? emptyPlan()
  }

  async rows(): Promise<TaskRow[]> {
    await explained('check the server', this.#checkServer())
    return explained('read tasks', readRows(this.#database, this.#application))
  }

  row(task: TaskId): Promise<TaskRow> {
    return explained('read tasks', readRow(this.#database, this.#application, task))
  }

  settledRow(task: TaskId): Promise<TaskRow> {
    const application = this.#application
    const row = withTaskLock(this.#database, application, task, (sql) =>
      readRow(sql, application, task, 'for update'),
    )
    return explained('lock a task', row)
  }

  async claim(task: TaskId, revision: number, random: string): Promise<TaskRow | undefined> {
    const parameters = [...taskKey(this.#application, task), revision, random]
    const claim = withTaskLock(this.#database, this.#application, task, (sql) =>
      sql.query<TaskRow>(CLAIM, parameters),
    )
    return (await explained('claim a task', claim)).rows[0]
  }

  commit(batches: Batch[], terms: CommitTerms): Promise<DeadLetter[]> {
    const database = terms.isApart ? this.#database : this.#commits
    return explained('commit', commit(database, this.#application, batches, terms))
  }

  probe(): Promise<void> {
    const write = this.#commits.transaction(async (transaction) => {
      await transaction.query(transactionSettings('1s'))
      await transaction.query(PROBE, [this.#application])
    })
    return explained('probe the server', write)
  }

  unpublished(): Promise<{ task: TaskId; seq: number }[]> {
    return explained('read the outbox', readUnpublished(this.#database, this.#application))
  }

  trimOnce(name: string, keepMs: number): Promise<boolean> {
    return explained('trim the dedup log', trimOnce(this.#database, this.#application, name, keepMs))
  }

  holds(): Promise<Hold[]> {
    return explained('read pauses', readHolds(this.#database, this.#application))
  }

  replays(topics: string[], partition: number): Promise<Replay[]> {
    return explained('read dead letters', readReplays(this.#database, this.#application, topics, partition))
  }

  retryWaiting(): Promise<void> {
    return explained('retry rows that wait', retryWaiting(this.#database, this.#application))
  }

  expireDeadLetters(keepMs: number): Promise<boolean> {
    return explained('expire dead letters', expireLetters(this.#database, this.#application, keepMs))
  }

  recordFlood(flood: Flood): Promise<void> {
    return explained('record a halt', recordFlood(this.#database, this.#application, flood))
  }

  changes(task: TaskId, after: number, until: number): Promise<Changes[]> {
    return explained(
      'read the changelog',
      readChanges(this.#database, this.#application, task, [after, until]),
    )
  }

  chunks(task: TaskId, snapshot: CommitId, firstChunk: number): Promise<Buffer[]> {
    return explained(
      'read a snapshot',
      readChunks(this.#database, this.#application, task, [snapshot, firstChunk]),
    )
  }

  /**
   * A primary that has been replaced may go on serving stale reads, or may never answer a commit. Workers read
   * their rows every few seconds, so this is where they learn of it and let go of that server.
   */
  async #checkServer(): Promise<void> {
    try {
      await this.#database.check?.()
    } catch (error) {
      if (error instanceof Deposed) for (const pool of [this.#database, this.#commits]) pool.cut?.(error)
      throw error
    }
  }
}

function explained<T>(doing: string, result: Promise<T>): Promise<T> {
  return result.catch((error) => Promise.reject(explain(error, doing)))
}
