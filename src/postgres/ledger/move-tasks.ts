import type { Position, TaskRow } from '../../engine/ports/ledger.ts'
import type { TaskId } from '../../plan/task-id.ts'
import { NO_COMMIT, randomPart } from '../../state/commit-id.ts'
import type { Sql } from '../sql.ts'
import { nextCommitSql, OF_TASK, TASK_ROW, taskKey } from './task-rows.ts'
import { transactionSettings } from './transaction-settings.ts'

const SET_POSITIONS = `update millrace.tasks
  set commit_id = ${nextCommitSql('$4')}, positions = positions || $5::jsonb, committed_at = now() where ${OF_TASK}`

const CLEAR = `with changes as (delete from millrace.changelog where ${OF_TASK}),
  chunks as (delete from millrace.snapshots where ${OF_TASK})
  update millrace.tasks set commit_id = ${nextCommitSql('$4')}, state_id = $5, log_bytes = 0, snapshot_id = null,
    snapshot_label = null, snapshot_chunks = 0, snapshot_bytes = 0, stream_time = -1, schedule = null, committed_at = now()
  where ${OF_TASK}`

/** Keeps every task from committing until the transaction ends. Rows are locked in the order of a commit. */
export async function lockTasks(transaction: Sql, application: string): Promise<TaskRow[]> {
  await transaction.query(transactionSettings('10s'))
  const text = `select ${TASK_ROW} from millrace.tasks where application = $1 order by stage, partition for update`
  return (await transaction.query<TaskRow>(text, [application])).rows
}

/** An empty commit, so that it fences the task's owner, which then claims it anew. The row must be locked. */
export async function setPositions(
  transaction: Sql,
  application: string,
  task: TaskId,
  positions: Record<string, Position>,
): Promise<void> {
  const parameters = [randomPart(Math.random()), JSON.stringify(positions)]
  await transaction.query(SET_POSITIONS, [...taskKey(application, task), ...parameters])
}

/** Empties a task's stores and forgets its time. No local copy lies in the new history, so each is rebuilt. */
export async function clearTask(transaction: Sql, application: string, task: TaskId): Promise<void> {
  await transaction.query(CLEAR, [...taskKey(application, task), randomPart(Math.random()), NO_COMMIT])
}
