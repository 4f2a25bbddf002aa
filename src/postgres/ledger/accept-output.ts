import type { TaskId } from '../../plan/task-id.ts'
import type { Database, Sql } from '../sql.ts'
import { audit } from './audit.ts'

/** A task whose publisher has halted, and what waits in its outbox. */
export interface Dispute {
  task: TaskId
  records: number
}

const DISPUTED = "application = $1 and standing = 'disputed'"
const DISPUTE = `stage || '-' || partition as task, (select coalesce(sum(records), 0) from millrace.outbox
  where (application, stage, partition) = (marks.application, marks.stage, marks.partition)) as records`

export async function findDisputes(sql: Sql, application: string): Promise<Dispute[]> {
  const select = `select ${DISPUTE} from millrace.outbox_marks as marks where ${DISPUTED} order by stage, partition`
  return (await sql.query<Dispute>(select, [application])).rows
}

/** Lets each halted publisher go on from what Postgres holds, and records the decision. Safe beside running workers. */
export function waiveDisputes(database: Database, application: string): Promise<Dispute[]> {
  const update = `update millrace.outbox_marks as marks set standing = 'waived' where ${DISPUTED} returning ${DISPUTE}`
  return database.transaction(async (transaction) => {
    const { rows } = await transaction.query<Dispute>(update, [application])
    if (rows.length > 0) await audit(transaction, application, 'accept', { output: rows })
    return rows
  })
}
