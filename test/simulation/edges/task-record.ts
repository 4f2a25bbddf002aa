import type { Batch, Changes, TaskRow } from '../../../src/engine/ports/ledger.ts'
import { type CommitId, sequenceOf } from '../../../src/state/commit-id.ts'

/** One task's rows in the ledger's own tables. It is never changed, so a failover can go back to an old one. */
export interface TaskRecord {
  row: TaskRow
  changelog: Changes[]
  chunks: { snapshot: CommitId; index: number; entries: Buffer }[]
}

/** What the statements of a commit make of a task's rows. Nothing in the result is shared with the worker. */
export function recordAfter(before: TaskRecord, { row, changes, snapshot }: Batch): TaskRecord {
  let { changelog, chunks } = before
  if (snapshot !== undefined) {
    const isPublished = row.snapshot?.id === snapshot.id
    if (isPublished || snapshot.id === row.commit) {
      chunks = chunks.filter((chunk) => chunk.snapshot === row.snapshot?.id)
    }
    if (isPublished) {
      changelog = changelog.filter(({ commit }) => sequenceOf(commit) > sequenceOf(row.snapshot!.label))
    }
    const added = snapshot.chunks.map((entries, index) => ({
      snapshot: snapshot.id,
      index: snapshot.firstChunk + index,
      entries: Buffer.from(entries),
    }))
    chunks = [...chunks, ...added]
  }
  if (changes) changelog = [...changelog, { ...changes, entries: Buffer.from(changes.entries) }]
  return { row: { ...copyRow(row), revision: before.row.revision }, changelog, chunks }
}

export function copyRow(row: TaskRow): TaskRow {
  const positions = Object.entries(row.positions).map(([topic, position]) => [topic, { ...position }])
  return { ...row, positions: Object.fromEntries(positions), snapshot: row.snapshot && { ...row.snapshot } }
}

/** Each task of the simulation reads one topic. */
export function offsetOf({ positions }: TaskRow): number {
  return Object.values(positions)[0]!.offset
}
