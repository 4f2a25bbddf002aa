import type { Database, Sql } from '../sql.ts'
import { audit } from './audit.ts'
import { conditionOf, filterOf, type LetterFilter } from './letter-filter.ts'

const TRIM_ROWS = 2000

/** Dead letters with one cause. `reason` is that of the oldest. */
export interface Reason {
  count: number
  step: string
  code: string
  reason: string
  first: Date
  last: Date
}

// Reasons quote their records, so numbers and whatever is in quotes or brackets do not tell them apart.
const SHAPE = String.raw`regexp_replace(reason, '\d+|"[^"]*"|''[^'']*''|\(.*\)', '', 'g')`

/** The most frequent first. */
export async function groupByReason(sql: Sql, application: string, filter: LetterFilter): Promise<Reason[]> {
  const { where, parameters } = conditionOf(application, filter)
  const text = `select count, grouped.step, grouped.code, reason, first, last from (
      select count(*), step, code, min(id) as id, min(created_at) as first, max(created_at) as last
      from millrace.dead_letters where ${where}
      group by step, code, ${SHAPE}, substring(reason from 'constraint "([^"]*)"')
    ) as grouped join millrace.dead_letters using (id) where application = $1 order by count desc, id`
  return (await sql.query<Reason>(text, parameters)).rows
}

export async function countLetters(sql: Sql, application: string, filter: LetterFilter): Promise<number> {
  const { where, parameters } = conditionOf(application, filter)
  const text = `select count(*) from millrace.dead_letters where ${where}`
  return (await sql.query<{ count: number }>(text, parameters)).rows[0]!.count
}

/** Asks the owning tasks to replay. Gives the first ids of the letters, which those that fail again keep. */
export function requestReplay(
  database: Database,
  application: string,
  filter: LetterFilter,
): Promise<number[]> {
  const { where, parameters } = conditionOf(application, filter)
  const text = `update millrace.dead_letters set replay_requested = true, replay_obstacle = null where ${where}
    returning coalesce(replay_of, id) as id`
  return database.transaction(async (transaction) => {
    const { rows } = await transaction.query<{ id: number }>(text, parameters)
    if (rows.length > 0)
      await audit(transaction, application, 'replay', { ...filterOf(filter), count: rows.length })
    return rows.map(({ id }) => id)
  })
}

/** Of the letters with these first ids, how many still wait for their task and how many are dead again. */
export async function replayProgress(
  sql: Sql,
  application: string,
  firstIds: number[],
): Promise<{ waiting: number; failed: number }> {
  const text = `select count(*) filter (where replay_requested) as waiting,
      count(distinct coalesce(replay_of, id)) filter (where not replay_requested) as failed
    from millrace.dead_letters
    where application = $1 and coalesce(replay_of, id) in (select json_array_elements_text($2)::bigint)`
  return (await sql.query<{ waiting: number; failed: number }>(text, [application, JSON.stringify(firstIds)]))
    .rows[0]!
}

/** Gives how many there were. One that holds a key is left to its task, which must release that. */
export function discardLetters(
  database: Database,
  application: string,
  filter: LetterFilter,
): Promise<number> {
  const { where, parameters } = conditionOf(application, filter)
  const text = `with removed as (
      delete from millrace.dead_letters where ${where} and not holds_key returning topic, partition, "offset"
    ), marked as (
      update millrace.dead_letters set discarded = true, replay_requested = true where ${where} and holds_key
      returning topic, partition, "offset"
    )
    select topic, partition, count(*), min("offset") as first, max("offset") as last
    from (table removed union all table marked) as gone group by 1, 2 order by 1, 2`
  return database.transaction(async (transaction) => {
    const { rows } = await transaction.query<{ count: number }>(text, parameters)
    if (rows.length > 0)
      await audit(transaction, application, 'discard', { ...filterOf(filter), discarded: rows })
    return rows.reduce((sum, { count }) => sum + count, 0)
  })
}

/** Deletes some of the dead letters that are older than `keepMs`. Returns whether there may be more. */
export async function expireLetters(sql: Sql, application: string, keepMs: number): Promise<boolean> {
  // Ids rise with time, so only the first few need a look.
  const text = `delete from millrace.dead_letters where application = $1 and id in (
      select id from millrace.dead_letters where application = $1 and not replay_requested and not holds_key and retry_at is null
      order by id limit ${TRIM_ROWS} for update skip locked
    ) and created_at < now() - $2::float8 * interval '1 ms'`
  return (await sql.query(text, [application, keepMs])).count === TRIM_ROWS
}
