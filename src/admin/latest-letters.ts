import { isUtf8 } from 'node:buffer'
import { conditionOf } from '../postgres/ledger/letter-filter.ts'
import type { Sql } from '../postgres/sql.ts'
import type { Letters, LetterView } from './view.ts'

const SHOWN = 20
const SHOWN_BYTES = 400
/** Counting stops here, since the page asks every few seconds. */
const COUNTED = 10_000

type Row = Omit<LetterView, 'key' | 'value'> & Record<'key' | 'value', Buffer | null>

export async function latestLetters(sql: Sql, application: string): Promise<Letters> {
  const { where, parameters } = conditionOf(application, {})
  const letters = `from millrace.dead_letters where ${where} order by id desc`
  const counted = await sql.query<{ count: number }>(
    `select count(*) from (select ${letters} limit ${COUNTED + 1}) as latest`,
    parameters,
  )
  const { rows } = await sql.query<Row>(
    `select id, (extract(epoch from created_at) * 1000)::bigint as at, step, code, left(reason, 1000) as reason,
      topic || '/' || partition || case when "offset" < 0 then '' else '@' || "offset" end as position,
      substring(key for ${SHOWN_BYTES + 1}) as key, substring(value for ${SHOWN_BYTES + 1}) as value
    ${letters} limit ${SHOWN}`,
    parameters,
  )
  const { count } = counted.rows[0]!
  return {
    count: Math.min(count, COUNTED),
    hasMore: count > COUNTED,
    latest: rows.map((row) => ({ ...row, key: shown(row.key), value: shown(row.value) })),
  }
}

function shown(bytes: Buffer | null): string | null {
  if (bytes === null) return null
  const isCut = bytes.length > SHOWN_BYTES
  // A cut may fall inside a character, which has at most three more bytes.
  const ends = isCut ? [0, 1, 2, 3].map((less) => bytes.subarray(0, SHOWN_BYTES - less)) : [bytes]
  const text = ends.find((start) => isUtf8(start))?.toString() ?? `0x${ends[0]!.toString('hex')}`
  return isCut ? `${text}…` : text
}
