import { pack, unpack } from 'msgpackr'
import type { DeadLetter } from '../../engine/ports/ledger.ts'
import type { Header } from '../../engine/ports/log.ts'
import type { Pipeline } from '../pipeline.ts'
import type { Sql } from '../sql.ts'
import { ownInsert, WIRES } from './own-rows.ts'
import { schemaVersion } from './schema.ts'

const MAX_REASON_LENGTH = 2000
const PAGE_ROWS = 100

const { text, integer, bytes } = WIRES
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
})

export function sendDeadLetters(pipeline: Pipeline, application: string, deadLetters: DeadLetter[]): void {
  if (deadLetters.length === 0) return
  const rows = deadLetters.map((letter) => {
    const { topic, topicId, partition, offset, timestamp, key, value } = letter
    const headers = pack(letter.headers.map((header) => [header.key, header.value]))
    const cause = [letter.step, letter.code, letter.reason].map(storable)
    return [topic, topicId, partition, offset, timestamp, key, value, headers, ...cause]
  })
  pipeline.send(insert(application, rows))
}

/** A reason may quote the very text that Postgres refused. The record itself is kept as bytes. */
export function storable(reason: string): string {
  const cut = reason.length > MAX_REASON_LENGTH ? `${reason.slice(0, MAX_REASON_LENGTH)}...` : reason
  return cut.toWellFormed().replaceAll('\0', '\\u0000')
}

export interface StoredDeadLetter extends DeadLetter {
  id: number
  createdAt: Date
}

const READ = `select id, topic, topic_id as "topicId", partition, "offset", "timestamp", key, value, headers,
    step, code, reason, created_at as "createdAt"
  from millrace.dead_letters where application = $1 and id > $2 order by id limit ${PAGE_ROWS}`

/** An application's dead letters, oldest first. */
export async function* readDeadLetters(sql: Sql, application: string): AsyncGenerator<StoredDeadLetter> {
  if ((await schemaVersion(sql)) === 0) return
  type Stored = Omit<StoredDeadLetter, 'headers'> & { headers: Buffer }
  for (let after = 0; ; ) {
    const { rows } = await sql.query<Stored>(READ, [application, after])
    for (const row of rows) {
      const pairs: [Header['key'], Header['value']][] = unpack(row.headers)
      yield { ...row, headers: pairs.map(([key, value]) => ({ key, value })) }
    }
    if (rows.length < PAGE_ROWS) return
    after = rows.at(-1)!.id
  }
}
