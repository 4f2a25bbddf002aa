// What else in the ledger depends on where tasks are, and so must follow a reset.
import type { Sql } from '../sql.ts'

/** A partition's dead letters from an offset on. */
export interface LetterRange {
  topic: string
  partition: number
  topicId: string
  from: number
}

const IN_RANGES = `application = $1 and (exists (
    select from json_to_recordset($2) as given(topic text, partition integer, "topicId" text, "from" bigint)
    where (given.topic, given.partition, "topicId") = (letters.topic, letters.partition, topic_id) and "offset" >= "from"
  ) or ($3 and "offset" < 0 and topic_id <> ''))`

/** Gives how many there are. `withTimers` adds those of timers and windows, which have no offset. */
export async function dropLetters(
  sql: Sql,
  application: string,
  ranges: LetterRange[],
  { withTimers, dryRun }: { withTimers: boolean; dryRun: boolean },
): Promise<number> {
  const letters = `from millrace.dead_letters as letters where ${IN_RANGES}`
  const parameters = [application, JSON.stringify(ranges), withTimers]
  if (!dryRun) return (await sql.query(`delete ${letters}`, parameters)).count
  return (await sql.query<{ count: number }>(`select count(*) ${letters}`, parameters)).rows[0]!.count
}

export async function clearDedupLogs(sql: Sql, application: string): Promise<void> {
  await sql.query('delete from millrace.once where application = $1', [application])
}

/**
 * For a partition that has been moved, with the new sum of its task's offsets. A flood that now lies behind no
 * longer halts the task, and one that was let through is not let through a second time.
 */
export async function settleFloods(
  sql: Sql,
  application: string,
  { topic, partition }: { topic: string; partition: number },
  progress: { before: number; after: number },
): Promise<void> {
  const flood = `application = $1 and kind = 'flood' and topic = $2 and partition = $3`
  const text =
    progress.after > progress.before
      ? `update millrace.holds set waived = true where ${flood} and "offset" <= $4`
      : `delete from millrace.holds where ${flood} and "offset" <= $4`
  await sql.query(text, [application, topic, partition, Math.max(progress.before, progress.after)])
}
