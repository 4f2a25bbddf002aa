import { isDeepStrictEqual } from 'node:util'
import { missingPositions } from '../../engine/missing-positions.ts'
import type { Registration } from '../../engine/ports/ledger.ts'
import { emptyPlan, type Plan } from '../../plan/plan.ts'
import { taskId } from '../../plan/task-id.ts'
import { NO_COMMIT, randomPart } from '../../state/commit-id.ts'
import type { Sql, Transaction } from '../sql.ts'
import { schemaVersion } from './schema.ts'
import { nextCommitSql, OF_TASK, readRows, taskKey } from './task-rows.ts'
import { transactionSettings } from './transaction-settings.ts'

const ADD_TASKS = `insert into millrace.tasks (application, stage, partition, revision, positions, commit_id, state_id)
  select $1, stage, partition, revision, positions, $3, $3
  from json_to_recordset($2) as added(stage integer, partition integer, revision integer, positions jsonb)
  on conflict do nothing`

// The rows are locked in the order in which a commit locks them.
const REVISE_TASKS = `update millrace.tasks set revision = $3 where application = $1 and stage = $2 and partition in (
  select partition from millrace.tasks where application = $1 and stage = $2 order by partition for update)`

// An empty commit, since the task's owner would otherwise write its own positions over these.
const ADD_POSITIONS = `update millrace.tasks
  set commit_id = ${nextCommitSql('$5')}, positions = $4::jsonb || positions where ${OF_TASK}`

/** Locks the application's plan until the transaction ends, and replaces it with the result of `upgrade`. */
export async function registerPlan(
  transaction: Transaction,
  application: string,
  upgrade: (stored: Plan) => Registration,
): Promise<Plan> {
  await transaction.query(transactionSettings('90s'))
  const create = 'insert into millrace.plans values ($1, $2) on conflict do nothing'
  await transaction.query(create, [application, JSON.stringify(emptyPlan())])
  const lock = 'select plan from millrace.plans where application = $1 for update'
  const stored = (await transaction.query<{ plan: Plan }>(lock, [application])).rows[0]!.plan
  const { plan, start } = upgrade(stored)
  if (!isDeepStrictEqual(plan, stored)) {
    const save = 'update millrace.plans set plan = $2 where application = $1'
    await transaction.query(save, [application, JSON.stringify(plan)])
  }
  const rows = new Map((await readRows(transaction, application)).map((row) => [row.task, row]))
  for (const { id, topics, partitions, revision } of plan.stages) {
    const before = stored.stages.find((stage) => stage.id === id)
    if (before && before.revision !== revision)
      await transaction.query(REVISE_TASKS, [application, id, revision])
    const added = []
    for (let partition = 0; partition < partitions; partition++) {
      const row = rows.get(taskId(id, partition))
      const positions = missingPositions(topics, partition, row?.positions, start)
      if (row === undefined) added.push({ stage: id, partition, revision, positions })
      else if (Object.keys(positions).length > 0) {
        const parameters = [JSON.stringify(positions), randomPart(Math.random())]
        await transaction.query(ADD_POSITIONS, [...taskKey(application, row.task), ...parameters])
      }
    }
    if (added.length > 0) await transaction.query(ADD_TASKS, [application, JSON.stringify(added), NO_COMMIT])
  }
  return plan
}

/** Nothing if the application has never been deployed. */
export async function readPlan(sql: Sql, application: string): Promise<Plan | undefined> {
  const text = 'select plan from millrace.plans where application = $1'
  return (await sql.query<{ plan: Plan }>(text, [application])).rows[0]?.plan
}

/** The same, in a database where Millrace may never have run. */
export async function findPlan(sql: Sql, application: string): Promise<Plan | undefined> {
  return (await schemaVersion(sql)) === 0 ? undefined : readPlan(sql, application)
}
