import { missingPositions } from '../../engine/missing-positions.ts'
import type { Batch, Changes, Registration, TaskRow } from '../../engine/ports/ledger.ts'
import { type TaskId, taskId } from '../../plan/task-id.ts'
import { type CommitId, commitAfter, NO_COMMIT, sequenceOf } from '../../state/commit-id.ts'

/** One task's rows in the ledger's own tables. It is never changed, so a failover can go back to an old one. */
export interface TaskRecord {
  row: TaskRow
  /** The sequence number of the last claim. */
  claimed: number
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
  return { ...before, row: { ...copyRow(row), revision: before.row.revision }, changelog, chunks }
}

/** Through JSON, as a row goes to Postgres. */
export function copyRow(row: TaskRow): TaskRow {
  return JSON.parse(JSON.stringify(row))
}

/** Adds the tasks that are new in a plan, and gives all tasks their stage's revision. */
export function registerTasks(tasks: Map<TaskId, TaskRecord>, { plan, start }: Registration): void {
  for (const { id, topics, partitions, revision } of plan.stages) {
    for (let partition = 0; partition < partitions; partition++) {
      const task = taskId(id, partition)
      const before = tasks.get(task)
      const positions = missingPositions(topics, partition, before?.row.positions, start)
      if (before !== undefined) {
        const row = { ...before.row, revision, positions: { ...positions, ...before.row.positions } }
        if (Object.keys(positions).length > 0) row.commit = commitAfter(row.commit, 'plan')
        tasks.set(task, { ...before, row })
        continue
      }
      const empty = {
        commit: NO_COMMIT,
        state: NO_COMMIT,
        streamTime: -1,
        schedule: null,
        logBytes: 0,
        snapshot: null,
      }
      tasks.set(task, { row: { task, revision, positions, ...empty }, claimed: 0, changelog: [], chunks: [] })
    }
  }
}

/** Nothing if the task has another revision. */
export function recordAfterClaim(
  before: TaskRecord,
  revision: number,
  random: string,
): TaskRecord | undefined {
  if (before.row.revision !== revision) return undefined
  const commit = commitAfter(before.row.commit, random)
  return { ...before, row: { ...before.row, commit }, claimed: sequenceOf(commit) }
}

/** The changelog with sequence numbers in `(after, until]`. */
export function changesBetween({ changelog }: TaskRecord, after: number, until: number): Changes[] {
  return changelog.filter(({ commit }) => sequenceOf(commit) > after && sequenceOf(commit) <= until)
}

/** A snapshot's consecutive chunks. */
export function chunksFrom({ chunks }: TaskRecord, snapshot: CommitId, firstChunk: number): Buffer[] {
  return chunks
    .filter((chunk) => chunk.snapshot === snapshot && chunk.index >= firstChunk)
    .filter(({ index }, at) => index === firstChunk + at)
    .map(({ entries }) => entries)
}
