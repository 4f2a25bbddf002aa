import { pack, unpack } from 'msgpackr'
import { type DeadLetter, filed, type Replay } from '../../engine/ports/ledger.ts'
import type { Header } from '../../engine/ports/log.ts'
import type { Pipeline } from '../pipeline.ts'
import type { Sql } from '../sql.ts'
import { conditionOf, type LetterFilter } from './letter-filter.ts'
import { REPLAYS } from './migrations/replays.ts'
import { MIGRATIONS } from './migrations.ts'
import { ownInsert, WIRES } from './own-rows.ts'
import { schemaVersion } from './schema.ts'

const MAX_REASON_LENGTH = 2000
const PAGE_ROWS = 100
/** Before a flood has been analysed, Postgres would sort all later rows for each page. So a page has an end. */
const PAGE_IDS = 1000

const { text, integer, bytes, boolean } = WIRES
const insert = ownInsert('dead_letters', {
  topic: text,
  topic_id: text,
  partition: integer,
  offset: integer,
  timestamp: integer,
  key: bytes,
  value: bytes,
  headers: bytes,
  step: text,
  code: text,
  reason: text,
  rerun: bytes,
  replay_of: integer,
  holds_key: boolean,
  waits_until: integer,
  retry_at: integer,
  row_table: text,
  row_hash: integer,
  row_key: bytes,
  overtaken: boolean,
})

export function sendDeadLetters(pipeline: Pipeline, application: string, deadLetters: DeadLetter[]): void {
  if (deadLetters.length === 0) return
  const rows = deadLetters.map(filed).map((letter) => {
    const { topic, topicId, partition, offset, timestamp, key, value } = letter
    const headers = pack(letter.headers.map((header) => [header.key, header.value]))
    const cause = [letter.step, letter.code, letter.reason].map(storable)
    const { rerun = null, replayOf = null, holdsKey = false, waiting, row } = letter
    const replay = [rerun, replayOf, holdsKey, waiting?.until ?? null, waiting?.retryAt ?? null]
    const rejected = row ? [row.table, row.hash, row.key, row.isOvertaken] : [null, null, null, false]
    return [
      topic,
      topicId,
      partition,
      offset,
      timestamp,
      key,
      value,
      headers,
      ...cause,
      ...replay,
      ...rejected,
    ]
  })
  pipeline.send(insert(application, rows))
}

/** A reason may quote the very text that Postgres refused. The record itself is kept as bytes. */
export function storable(reason: string): string {
  const cut = reason.length > MAX_REASON_LENGTH ? `${reason.slice(0, MAX_REASON_LENGTH)}...` : reason
  return cut.toWellFormed().replaceAll('\0', '\\u0000')
}

export interface StoredDeadLetter extends Omit<Replay, 'rerun'> {
  createdAt: Date
  /** Whether it waits to be replayed. */
  isRequested: boolean
  /** Why its last replay could not be done. */
  obstacle: string | null
}

export type LetterRow = Omit<StoredDeadLetter, 'headers'> & { headers: Buffer }

const RECORD = `id, topic, topic_id as "topicId", partition, "offset", "timestamp", key, value, headers,
  step, code, reason, created_at as "createdAt"`

/** The select list that gives a `LetterRow`. */
export const LETTER: string = `${RECORD}, coalesce(replay_of, id) as "firstId", overtaken as "isOvertaken",
  replay_requested as "isRequested", replay_obstacle as obstacle, holds_key as "holdsKey",
  discarded as "isDiscarded", waits_until as "waitsUntil"`

/** For workers of an earlier release, which a newer command line may be looking at. */
const LETTER_BEFORE_REPLAYS = `${RECORD}, id as "firstId", false as "isOvertaken", false as "isRequested", null as obstacle,
  false as "holdsKey", false as "isDiscarded", null as "waitsUntil"`

export function letterOf(row: LetterRow): StoredDeadLetter {
  const pairs: [Header['key'], Header['value']][] = unpack(row.headers)
  return { ...row, headers: pairs.map(([key, value]) => ({ key, value })) }
}

/** An application's dead letters, oldest first. */
export async function* readDeadLetters(
  sql: Sql,
  application: string,
  filter: LetterFilter = {},
): AsyncGenerator<StoredDeadLetter> {
  const version = await schemaVersion(sql)
  if (version === 0) return
  const isCurrent = version > MIGRATIONS.indexOf(REPLAYS)
  const { where, parameters } = conditionOf(application, filter, isCurrent)
  const start = `$${parameters.length + 1}::bigint`
  const text = `select ${isCurrent ? LETTER : LETTER_BEFORE_REPLAYS} from millrace.dead_letters
    where ${where} and id >= ${start} and id < ${start} + ${PAGE_IDS} order by id limit ${PAGE_ROWS}`
  for (let from = await firstId(sql, application, 0); from !== null; ) {
    const { rows } = await sql.query<LetterRow>(text, [...parameters, from])
    yield* rows.map(letterOf)
    from = rows.length === PAGE_ROWS ? rows.at(-1)!.id + 1 : await firstId(sql, application, from + PAGE_IDS)
  }
}

async function firstId(sql: Sql, application: string, from: number): Promise<number | null> {
  const text = 'select min(id) as id from millrace.dead_letters where application = $1 and id >= $2'
  return (await sql.query<{ id: number | null }>(text, [application, from])).rows[0]!.id
}
