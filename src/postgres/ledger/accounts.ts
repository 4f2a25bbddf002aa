import type { TaskId } from '../../plan/task-id.ts'
import type { Statement } from '../pipeline.ts'
import type { Sql } from '../sql.ts'
import { taskKey } from './task-rows.ts'

/** By account, and then by outcome. */
export type Accounts = Record<string, Record<string, number>>

const ADD = `insert into millrace.accounts as stored
  select $1, $2, $3, * from json_to_recordset($4) as given(account text, outcome text, count bigint)
  on conflict (application, stage, partition, account, outcome) do update set count = stored.count + excluded.count`

/** The counts of one commit. */
export class Tally {
  readonly accounts = new Map<string, Map<string, number>>()

  add(account: string, counts: Record<string, number>): void {
    const sums = this.accounts.get(account) ?? new Map<string, number>()
    this.accounts.set(account, sums)
    for (const outcome in counts) sums.set(outcome, (sums.get(outcome) ?? 0) + counts[outcome]!)
  }

  /**
   * Adds them to the rows of one of the commit's tasks, which its fence keeps from every other worker. Rows merge
   * across tasks, so only the sums over all tasks have a meaning.
   */
  statement(application: string, task: TaskId): Statement | undefined {
    const rows = [...this.accounts]
      .flatMap(([account, sums]) => Array.from(sums, ([outcome, count]) => ({ account, outcome, count })))
      .filter(({ count }) => count !== 0)
    if (rows.length === 0) return undefined
    return { text: ADD, parameters: [...taskKey(application, task), JSON.stringify(rows)], keepsPlan: true }
  }
}

/** What has become of an application's records and rows so far. An outcome that has never come about is left out. */
export async function readAccounts(sql: Sql, application: string): Promise<Accounts> {
  const exists = "select from pg_catalog.pg_tables where schemaname = 'millrace' and tablename = 'accounts'"
  if ((await sql.query(exists)).rows.length === 0) return {}
  const { rows } = await sql.query<{ account: string; counts: Record<string, number> }>(
    `select account, json_object_agg(outcome, count order by outcome) as counts from (
      select account, outcome, sum(count) as count from millrace.accounts where application = $1 group by 1, 2
    ) as sums group by account order by account`,
    [application],
  )
  return Object.fromEntries(rows.map(({ account, counts }) => [account, counts]))
}
