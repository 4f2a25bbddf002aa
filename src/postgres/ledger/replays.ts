import { type Batch, type Replay, ReplayWithdrawn } from '../../engine/ports/ledger.ts'
import type { Pipeline } from '../pipeline.ts'
import type { Sql } from '../sql.ts'
import { LETTER, type LetterRow, letterOf, storable } from './dead-letters.ts'

/** What a task replays each time that it opens. It opens again within a second if there is more. */
const PAGE_LETTERS = 5000
const PAGE_BYTES = 8 * 1024 * 1024

/** The condition for those that are to be replayed now. */
export const IS_DUE = '(replay_requested or retry_at <= 1000 * extract(epoch from now()))'

const SIZE = ['key', 'value', 'rerun'].map((column) => `coalesce(octet_length(${column}), 0)`).join(' + ')

const READ = `with page as (
  select id, sum(size) over (order by "firstId", id) - size as bytes_before from (
    select id, coalesce(replay_of, id) as "firstId", ${SIZE} as size from millrace.dead_letters
    where application = $1 and ${IS_DUE} and partition = $3
      and topic = any(array(select json_array_elements_text($2)))
    order by 2, 1 limit ${PAGE_LETTERS}) as requested
)
select ${LETTER}, rerun from millrace.dead_letters
where application = $1 and id = any(array(select id from page where bytes_before < ${PAGE_BYTES}))
order by coalesce(replay_of, id), id`

// One that was discarded meanwhile stays requested, since its task has yet to release its key.
const SETTLE = `with given as (
  select * from json_to_recordset($2) as given(id bigint, step text, code text, reason text, obstacle text)
), removed as (
  delete from millrace.dead_letters as letter using given
  where application = $1 and letter.id = given.id and given.code is null and obstacle is null returning 1
), kept as (
  update millrace.dead_letters as letter set replay_requested = letter.discarded, replay_obstacle = obstacle,
    waits_until = null, retry_at = null,
    step = coalesce(given.step, letter.step), code = coalesce(given.code, letter.code),
    reason = coalesce(given.reason, letter.reason)
  from given where application = $1 and letter.id = given.id and (given.code is not null or obstacle is not null)
  returning 1
)
select (select count(*) from removed) + (select count(*) from kept) as count`

/** The first of the dead letters that an operator has asked a task to replay, oldest first. */
export async function readReplays(
  sql: Sql,
  application: string,
  topics: string[],
  partition: number,
): Promise<Replay[]> {
  const parameters = [application, JSON.stringify(topics), partition]
  const { rows } = await sql.query<LetterRow & Pick<Replay, 'rerun'>>(READ, parameters)
  return rows.map((row) => ({ ...letterOf(row), rerun: row.rerun }))
}

export async function retryWaiting(sql: Sql, application: string): Promise<void> {
  const text =
    'update millrace.dead_letters set replay_requested = true where application = $1 and retry_at is not null'
  await sql.query(text, [application])
}

/** Removes the dead letters that have been replayed, and gives those that failed again their new cause. */
export function sendReplayed(pipeline: Pipeline, application: string, batches: Batch[]): void {
  const given = batches
    .flatMap(({ replayed }) => replayed)
    .map(({ id, failure, obstacle }) => ({
      id,
      obstacle,
      ...(failure && {
        step: storable(failure.step),
        code: storable(failure.code),
        reason: storable(failure.reason),
      }),
    }))
  if (given.length === 0) return
  const check = ([settled]: { count: number }[]): void => {
    if (settled!.count < given.length) {
      throw new ReplayWithdrawn('REPLAY_WITHDRAWN', 'a dead letter was discarded while it was being replayed')
    }
  }
  pipeline.send({ text: SETTLE, parameters: [application, JSON.stringify(given)] }, { check })
}
