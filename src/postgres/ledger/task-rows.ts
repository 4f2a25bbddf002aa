import { type Batch, Fenced, type TaskRow } from '../../engine/ports/ledger.ts'
import { Halt } from '../../error.ts'
import { parseTaskId, type TaskId } from '../../plan/task-id.ts'
import type { Pipeline } from '../pipeline.ts'
import type { Parameter, Sql } from '../sql.ts'

/** The select list that gives a `TaskRow`. */
export const TASK_ROW: string = `stage || '-' || partition as task, commit_id as commit, revision, positions,
  stream_time as "streamTime", schedule, state_id as state, log_bytes as "logBytes",
  case when snapshot_id is not null then json_build_object(
    'id', snapshot_id, 'label', snapshot_label, 'chunks', snapshot_chunks, 'bytes', snapshot_bytes
  ) end as snapshot`

/** The condition that picks one task's rows in any of the ledger's tables, given `taskKey` as parameters. */
export const OF_TASK: string = 'application = $1 and stage = $2 and partition = $3'

export function taskKey(application: string, task: TaskId): Parameter[] {
  const { stage, partition } = parseTaskId(task)
  return [application, stage, partition]
}

/** The new `commit_id` for an empty commit, with the random part in this parameter. */
export function nextCommitSql(random: string): string {
  return `(split_part(commit_id, '.', 1)::bigint + 1) || '.' || ${random}::text`
}

export async function readRows(sql: Sql, application: string): Promise<TaskRow[]> {
  const text = `select ${TASK_ROW} from millrace.tasks where application = $1 order by stage, partition`
  return (await sql.query<TaskRow>(text, [application])).rows
}

export async function readRow(sql: Sql, application: string, task: TaskId, lock = ''): Promise<TaskRow> {
  const text = `select ${TASK_ROW} from millrace.tasks where ${OF_TASK} ${lock}`
  const [row] = (await sql.query<TaskRow>(text, taskKey(application, task))).rows
  if (row === undefined) {
    throw new Halt(
      'TASK_MISSING',
      `Postgres no longer has task ${task} of ${application}. Restart the worker`,
    )
  }
  return row
}

// An UPDATE locks rows in no stated order, so they are locked first, by id.
const FENCE = `with moved as (
  select * from json_to_recordset($2) as moved(
    stage integer, partition integer, previous text, commit text, positions jsonb, "streamTime" bigint,
    schedule jsonb, state text, "logBytes" bigint, id text, label text, chunks integer, bytes bigint, dropped bigint)
), held as materialized (
  select moved.* from millrace.tasks join moved using (stage, partition)
  where application = $1 and commit_id = previous
  order by stage, partition for update of tasks
)
update millrace.tasks set
  commit_id = held.commit, positions = held.positions, stream_time = "streamTime", state_id = state,
  schedule = held.schedule, log_bytes = "logBytes", snapshot_id = id, snapshot_label = label, snapshot_chunks = coalesce(chunks, 0),
  snapshot_bytes = coalesce(bytes, 0), dropped = tasks.dropped + held.dropped, committed_at = now()
from held
where application = $1 and tasks.stage = held.stage and tasks.partition = held.partition and commit_id = previous
returning tasks.stage || '-' || tasks.partition as task`

/** Moves each task's row on, if it still has the id that its batch expects. Otherwise the pipeline fails. */
export function sendFence(pipeline: Pipeline, application: string, batches: Batch[]): void {
  const moved = batches.map(({ previous, dropped, row: { task, snapshot, ...row } }) => ({
    ...parseTaskId(task),
    previous,
    dropped,
    ...row,
    ...snapshot,
  }))
  const check = (rows: { task: TaskId }[]): void => {
    if (rows.length === batches.length) return
    const passed = new Set(rows.map(({ task }) => task))
    throw new Fenced(batches.map(({ row }) => row.task).filter((task) => !passed.has(task)))
  }
  pipeline.send({ text: FENCE, parameters: [application, JSON.stringify(moved)], keepsPlan: true }, { check })
}
