import type { Flood, Hold } from '../../engine/ports/ledger.ts'
import type { Sql } from '../sql.ts'
import { audit } from './audit.ts'
import { storable } from './dead-letters.ts'
import { IS_DUE } from './replays.ts'

/** What an operator's command is about. `null` stands for all. */
export type Scope = Pick<Hold, 'topic' | 'partition'>

// A key has no nulls, so '' and -1 stand for them in the table.
const SCOPE = "nullif(topic, '') as topic, nullif(partition, -1) as partition"
const WITHIN = "application = $1 and $2::text in ('', topic) and $3::integer in (-1, partition)"

const FLOOD = `with held as (
  insert into millrace.holds (application, kind, topic, partition, topic_id, "offset") values ($1, 'flood', $2, $3, $4, $5)
  on conflict (application, kind, topic, partition) do update set topic_id = $4, "offset" = $5, waived = false
    where (holds.topic_id, holds."offset") <> ($4, $5)
  returning application
)
insert into millrace.audit (application, action, details) select application, 'halt', $6 from held`

// A flood that its task has got past, as with mended code, is left as it is. Its offset is a sum over the task's inputs.
const WAIVE = `update millrace.holds set waived = true where ${WITHIN} and kind = 'flood' and not waived and exists (
  select from millrace.tasks where tasks.application = $1 and tasks.partition = holds.partition
    and (topic_id = '' or positions->topic->>'id' = topic_id)
    and (select coalesce(sum((value->>'offset')::bigint), 0) from jsonb_each(positions)) < "offset"
) returning ${SCOPE}`

export async function readHolds(sql: Sql, application: string): Promise<Hold[]> {
  const text = `select kind, ${SCOPE}, topic_id as "topicId", "offset", waived as "isWaived"
    from millrace.holds where application = $1
    union all select distinct 'replay', topic, partition, null, null::bigint, false
    from millrace.dead_letters where application = $1 and ${IS_DUE} order by 1, 2, 3`
  return (await sql.query<Hold>(text, [application])).rows
}

/** Doing it again changes nothing, so it cannot undo an operator's answer. */
export async function recordFlood(sql: Sql, application: string, { last, offset }: Flood): Promise<void> {
  const { topic, topicId, partition, step, code } = last
  const details = { topic, partition, offset: last.offset, step, code, reason: storable(last.reason) }
  await sql.query(FLOOD, [application, topic, partition, topicId, offset, JSON.stringify(details)])
}

/** Returns whether the pause is new. */
export async function addPause(sql: Sql, application: string, scope: Scope): Promise<boolean> {
  const text = `insert into millrace.holds (application, kind, topic, partition) values ($1, 'pause', $2, $3)
    on conflict do nothing`
  const { count } = await sql.query(text, keyOf(application, scope))
  if (count > 0) await audit(sql, application, 'pause', scope)
  return count > 0
}

/** Lifts the pauses within a scope, and lets the floods through that halt tasks there. */
export async function liftHolds(
  sql: Sql,
  application: string,
  scope: Scope,
): Promise<{ pauses: Scope[]; floods: Scope[] }> {
  const key = keyOf(application, scope)
  const lift = `delete from millrace.holds where ${WITHIN} and kind = 'pause' returning ${SCOPE}`
  const lifted = {
    pauses: (await sql.query<Scope>(lift, key)).rows,
    floods: (await sql.query<Scope>(WAIVE, key)).rows,
  }
  if (lifted.pauses.length + lifted.floods.length > 0)
    await audit(sql, application, 'resume', { ...scope, ...lifted })
  return lifted
}

function keyOf(application: string, { topic, partition }: Scope): [string, string, number] {
  return [application, topic ?? '', partition ?? -1]
}
