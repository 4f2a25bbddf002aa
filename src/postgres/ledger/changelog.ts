import type { Batch, Changes } from '../../engine/ports/ledger.ts'
import { parseTaskId, type TaskId } from '../../plan/task-id.ts'
import { compress, decompress } from '../../state/blob.ts'
import { type CommitId, sequenceOf } from '../../state/commit-id.ts'
import { free } from '../../state/free.ts'
import type { Pipeline } from '../pipeline.ts'
import type { Sql } from '../sql.ts'
import { ownInsert, WIRES } from './own-rows.ts'
import { OF_TASK, taskKey } from './task-rows.ts'

/** Uncompressed bytes in one page of a restore. Merging more blobs at once spares the disk more writes. */
const LOG_PAGE_BYTES = 8 * 1024 * 1024
const LOG_PAGE_BLOBS = 5000
/** Compressed bytes. */
const SNAPSHOT_PAGE_BYTES = 1024 * 1024

const { text, integer, bytes } = WIRES
const insertChanges = ownInsert('changelog', {
  stage: integer,
  partition: integer,
  seq: integer,
  commit_id: text,
  parent_id: text,
  bytes: integer,
  changes: bytes,
})
const insertChunks = ownInsert('snapshots', {
  stage: integer,
  partition: integer,
  snapshot: text,
  chunk: integer,
  bytes: integer,
  entries: bytes,
})

/** Sends the batches' state changes and snapshot chunks, and deletes what a finished snapshot replaces. */
export function sendState(pipeline: Pipeline, application: string, batches: Batch[]): void {
  const blobs = []
  const chunks = []
  const compressed: Buffer[] = []
  for (const { row, changes, snapshot } of batches) {
    const { stage, partition } = parseTaskId(row.task)
    if (changes) {
      const { commit, parent, entries } = changes
      const blob = compress(entries)
      compressed.push(blob)
      blobs.push([stage, partition, sequenceOf(commit), commit, parent, entries.length, blob])
    }
    if (snapshot === undefined) continue
    const key = taskKey(application, row.task)
    const isPublished = row.snapshot?.id === snapshot.id
    // The first part clears away any snapshot that was abandoned, and the last part the one that it replaces.
    if (isPublished || snapshot.id === row.commit) {
      const text = `delete from millrace.snapshots where ${OF_TASK} and snapshot is distinct from $4`
      pipeline.send({ text, parameters: [...key, row.snapshot?.id ?? null] })
    }
    if (isPublished) {
      const text = `delete from millrace.changelog where ${OF_TASK} and seq <= $4`
      pipeline.send({ text, parameters: [...key, sequenceOf(row.snapshot!.label)] })
    }
    for (const [index, entries] of snapshot.chunks.entries()) {
      chunks.push([stage, partition, snapshot.id, snapshot.firstChunk + index, entries.length, entries])
    }
  }
  if (blobs.length > 0) pipeline.send(insertChanges(application, blobs))
  compressed.forEach(free)
  if (chunks.length > 0) pipeline.send(insertChunks(application, chunks))
}

/** The first rows of a query that has a `bytes` column, until they pass a size. There is at least one. */
function page(select: string, order: string, rows: number, size: number): string {
  return `select * from (
    select *, sum(bytes) over (order by ${order}) - bytes as before from (${select} order by ${order} limit ${rows}) as next
  ) as sized where before < ${size} order by ${order}`
}

const READ_CHANGES = page(
  `select seq, commit_id as commit, parent_id as parent, bytes, changes as blob from millrace.changelog
    where ${OF_TASK} and seq > $4 and seq <= $5`,
  'seq',
  LOG_PAGE_BLOBS,
  LOG_PAGE_BYTES,
)

const READ_CHUNKS = page(
  `select chunk, bytes, entries as blob from millrace.snapshots where ${OF_TASK} and snapshot = $4 and chunk >= $5`,
  'chunk',
  100,
  SNAPSHOT_PAGE_BYTES,
)

interface Blob {
  blob: Buffer
}

export async function readChanges(
  sql: Sql,
  application: string,
  task: TaskId,
  range: [after: number, until: number],
): Promise<Changes[]> {
  const parameters = [...taskKey(application, task), ...range]
  const { rows } = await sql.query<Blob & Omit<Changes, 'entries'>>(READ_CHANGES, parameters)
  return rows.map(({ commit, parent, blob }) => ({ commit, parent, entries: decompress(blob) }))
}

/** Stops at a missing chunk, so that a snapshot with a gap is never loaded. */
export async function readChunks(
  sql: Sql,
  application: string,
  task: TaskId,
  from: [snapshot: CommitId, firstChunk: number],
): Promise<Buffer[]> {
  const { rows } = await sql.query<Blob & { chunk: number }>(READ_CHUNKS, [
    ...taskKey(application, task),
    ...from,
  ])
  return rows.filter(({ chunk }, index) => chunk === from[1] + index).map(({ blob }) => blob)
}
