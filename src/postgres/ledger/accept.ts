import type { Extent } from '../../engine/deployment.ts'
import { type FirstSpooled, type InputChanges, inputChanges } from '../../engine/input-changes.ts'
import type { TaskRow } from '../../engine/ports/ledger.ts'
import { MillraceError } from '../../error.ts'
import { stageReading } from '../../plan/plan.ts'
import { parseTaskId } from '../../plan/task-id.ts'
import { randomPart } from '../../state/commit-id.ts'
import type { Database, Sql } from '../sql.ts'
import { audit } from './audit.ts'
import { findPlan, registerPlan } from './plans.ts'
import { nextCommitSql, OF_TASK, readRows, taskKey } from './task-rows.ts'

// An empty commit, so that it fences the halted owner, which then claims the task anew.
const MOVE = `update millrace.tasks
  set commit_id = ${nextCommitSql('$5')}, positions = positions || $6::jsonb, committed_at = now()
  where ${OF_TASK} and positions = $4::jsonb`

/** What has changed under the tasks that read a topic. `measure` looks at the topic. */
export async function findInputChanges(
  sql: Sql,
  application: string,
  topic: string,
  measure: () => Promise<Extent>,
  firstSpooled: FirstSpooled,
): Promise<InputChanges> {
  const plan = await findPlan(sql, application)
  const stage = plan && stageReading(plan, topic)
  if (stage === undefined)
    throw new MillraceError('TOPIC_UNKNOWN', `${application} has never read topic ${topic}`)
  const isOfStage = (row: TaskRow): boolean => parseTaskId(row.task).stage === stage.id
  // The rows come first: an offset that was read after the bounds could lie past them by right.
  const rows = (await readRows(sql, application)).filter(isOfStage)
  return inputChanges(stage, rows, await measure(), firstSpooled)
}

/** Moves the tasks and the plan as `changes` say, and records the decision. Safe beside running workers. */
export function acceptInputChanges(
  database: Database,
  application: string,
  changes: InputChanges,
): Promise<void> {
  const { topic, bounds } = changes.extent
  const position = (offset: number) => ({ cluster: topic.cluster, id: topic.id, offset })
  return database.transaction(async (transaction) => {
    await registerPlan(transaction, application, (stored) => {
      const plan = structuredClone(stored)
      const stage = stageReading(plan, topic.name)!
      if (stage.topics.length === 1 || stage.stores.length > 0) stage.partitions = topic.partitions
      const start = (name: string, partition: number) =>
        name === topic.name && bounds[partition] ? position(bounds[partition].start) : undefined
      return { plan, start }
    })
    for (const { row, position: next } of changes.moves) {
      const moved = JSON.stringify({ [topic.name]: next })
      const parameters = [JSON.stringify(row.positions), randomPart(Math.random()), moved]
      if ((await transaction.query(MOVE, [...taskKey(application, row.task), ...parameters])).count === 1)
        continue
      throw new MillraceError(
        'TASK_MOVED',
        `task ${row.task} has moved on meanwhile, so nothing was changed. Try again`,
      )
    }
    await audit(transaction, application, 'accept', { topic: topic.name, accepted: changes.summary })
  })
}
