import type { Source, Topology } from '../dsl/graph.ts'
import type { UpsertStep } from '../dsl/sinks.ts'
import { measureTopic } from '../engine/deployment.ts'
import { recordOrigin } from '../engine/origin.ts'
import type { RecordCursor } from '../engine/ports/log.ts'
import type { SourceRecord } from '../engine/ports/sink.ts'
import { MillraceError, NotReady, Trouble } from '../error.ts'
import { parseJson } from '../formats/parse-json.ts'
import { splitStages } from '../plan/stages.ts'
import { parseTaskId } from '../plan/task-id.ts'
import { readTable } from '../postgres/catalog.ts'
import { requireCurrentSchema } from '../postgres/ledger/schema.ts'
import { readRows } from '../postgres/ledger/task-rows.ts'
import { quoteName } from '../postgres/quote.ts'
import type { Sql } from '../postgres/sql.ts'
import type { StateEntry } from '../queries/query.ts'
import { StateQueries } from '../queries/state-queries.ts'
import { keysOfText, queryByText } from '../queries/text-query.ts'
import { keyText } from '../state/key.ts'
import { readRecords } from './read-records.ts'
import type { Servers } from './servers.ts'
import { sourceOf } from './source-of.ts'

export interface TraceRequest {
  key: string
  topic?: string | undefined
  /** How many offsets are searched at the end of each partition. */
  depth: number
  /** How many records are kept of each partition, and entries of each store. */
  limit: number
}

export interface TracedRecord extends SourceRecord {
  /** `committed` says that its task has passed it. A lossy source, a reset or a held key may do that with no effect. */
  status: 'committed' | 'dead' | 'unread'
  letters: { id: number; step: string; code: string; reason: string }[]
}

export interface Trace {
  records: TracedRecord[]
  /** Whether the key may have records that are older than those. */
  isPartial: boolean
  state: ({ store: string } & StateEntry)[]
  rows: { table: string; row: unknown }[]
}

const LETTERS = `select id, step, code, reason from millrace.dead_letters
  where application = $1 and topic_id = $2 and partition = $3 and "offset" = $4 order by id`

/** Gathers what Kafka, the ledger and the sink tables know of one key. */
export async function traceKey(topology: Topology, servers: Servers, request: TraceRequest): Promise<Trace> {
  const { database, log } = servers
  const { key, depth, limit } = request
  const sources = request.topic === undefined ? topology.sources : [sourceOf(topology, request.topic)]
  await requireCurrentSchema(database)
  const tasks = await readRows(database, topology.id)
  const trace: Trace = { records: [], isPartial: false, state: [], rows: [] }
  for (const source of sources) {
    const wanted = new Set(keysOfText(key, source.key.name).map(keyText))
    const { topic, bounds } = await measureTopic(log, source.topic)
    for (const [partition, { start, end }] of bounds.entries()) {
      const reading = { topic, partition, offset: Math.max(start, end - depth), fixedPartitions: false }
      const found: SourceRecord[] = []
      trace.isPartial ||= reading.offset > 0
      for await (const record of readRecords(log, reading, end)) {
        if (!wanted.has(await keyTextOf(source, record))) continue
        if (found.push(recordOrigin(reading, record)) <= limit) continue
        found.shift()
        trace.isPartial = true
      }
      const next = tasks
        .filter(({ task }) => parseTaskId(task).partition === partition)
        .map(({ positions }) => positions[topic.name])
        .find((position) => position?.id === topic.id)?.offset
      for (const record of found) {
        const place = [topology.id, topic.id, partition, record.offset]
        const letters = (await database.query<TracedRecord['letters'][0]>(LETTERS, place)).rows
        const status = letters.length > 0 ? 'dead' : record.offset < (next ?? 0) ? 'committed' : 'unread'
        trace.records.push({ ...record, status, letters })
      }
    }
  }

  const queries = new StateQueries(topology, database)
  for (const store of queries.stores.map(({ spec }) => spec.name)) {
    const { entries } = await queryByText(queries, { store, key, limit: String(limit) })
    trace.state.push(...entries.map((entry) => ({ store, ...entry })))
  }
  const upserts = splitStages(topology).flatMap(({ sinks }) => sinks.filter((step) => step.kind === 'upsert'))
  for (const [table, [step]] of Map.groupBy(upserts, (each) => each.table))
    for (const row of await rowsOf(database, step!, key, limit)) trace.rows.push({ table, row })
  return trace
}

/** A key that its format refuses is compared as text, since such a record is just what an operator looks for. */
async function keyTextOf(source: Source, record: RecordCursor): Promise<string> {
  const { bytes, keyStart, keyEnd } = record
  if (keyStart < 0) return keyText(null)
  try {
    return keyText(source.key.decode(bytes, keyStart, keyEnd))
  } catch (error) {
    if (error instanceof NotReady) return error.ready.then(() => keyTextOf(source, record))
    if (error instanceof Trouble) throw error
    return keyText(bytes.toString('utf8', keyStart, keyEnd))
  }
}

/** Only a table whose key is one column says which rows are a key's. */
async function rowsOf(sql: Sql, step: UpsertStep, key: string, limit: number): Promise<unknown[]> {
  const [column, ...others] = typeof step.key === 'function' ? [] : [step.key].flat()
  if (column === undefined || others.length > 0) return []
  const { name } = await readTable(sql, step.table)
  const text = `select row_to_json(stored.*)::text as line from ${name} as stored where ${quoteName(column)} = $1 limit ${limit}`
  try {
    const lines = (await sql.query<{ line: string }>(text, [key])).rows.map(({ line }) => Buffer.from(line))
    return lines.map((bytes) => parseJson(bytes, 0, bytes.length))
  } catch (error) {
    // Class 22 says that the key is no value of the column's type.
    if (error instanceof MillraceError || !(error as { code?: string }).code?.startsWith('22')) throw error
    return []
  }
}
