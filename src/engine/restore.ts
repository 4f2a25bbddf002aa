import { decompress } from '../state/blob.ts'
import { type CommitId, NO_COMMIT, sequenceOf } from '../state/commit-id.ts'
import { mergeEntries } from '../state/merge-entries.ts'
import type { Replica } from '../state/replica.ts'
import { logCost } from './compaction.ts'
import type { Ledger, Snapshot, TaskRow } from './ports/ledger.ts'

export interface Restore {
  replica: Replica
  ledger: Pick<Ledger, 'changes' | 'chunks'>
  /** Called between steps with the share that is done. It lets other work run, and throws to give up. */
  progress: (share: number) => Promise<void>
}

/**
 * Brings a replica to the state that `row` names. What it holds is kept if that lies in the row's history,
 * and rebuilt otherwise. Returns false if the changelog no longer leads there, as after a newer compaction.
 */
export async function restore(row: TaskRow, context: Restore): Promise<boolean> {
  const { replica } = context
  await replica.open()
  const total = row.logBytes + (row.snapshot?.bytes ?? 0)
  let done = 0
  const advance = (bytes: number): Promise<void> => {
    done += bytes
    return context.progress(Math.min(1, done / total))
  }
  if (await follow(row, context, advance)) return true
  await replica.clear()
  if (row.snapshot && !(await load(row, row.snapshot, context, advance))) return false
  return follow(row, context, advance)
}

type Advance = (bytes: number) => Promise<void>

async function load(row: TaskRow, snapshot: Snapshot, context: Restore, advance: Advance): Promise<boolean> {
  const { disk } = context.replica
  // The snapshot was scanned while commits went on, so it may hold any value up to the row's state.
  const reach = row.state
  for (let loaded = 0; loaded < snapshot.chunks; ) {
    const chunks = await context.ledger.chunks(row.task, snapshot.id, loaded)
    if (chunks.length === 0) return false
    for (const chunk of chunks.values().map(decompress)) {
      disk.write(chunk, { at: null, reach }, true)
      await advance(chunk.length)
    }
    loaded += chunks.length
  }
  disk.write(Buffer.alloc(0), { at: snapshot.label, reach }, true)
  return true
}

/** Replays the changelog from the replica's marker, for as long as each blob continues the one before. */
async function follow(row: TaskRow, { replica, ledger }: Restore, advance: Advance): Promise<boolean> {
  for (;;) {
    const { at, reach } = replica.disk.marker
    if (at === row.state) return reach === at
    if (at === null || sequenceOf(at) < sequenceOf(row.snapshot?.label ?? NO_COMMIT)) return false
    const page = await ledger.changes(row.task, sequenceOf(at), sequenceOf(row.state))
    if (page.length === 0) return false
    let last: CommitId = at
    for (const { parent, commit } of page) {
      if (parent !== last || skips(parent, commit, reach)) return false
      last = commit
    }
    for (const _ of replica.apply(mergeEntries(page.map((blob) => blob.entries)), last)) await advance(0)
    await advance(page.reduce((bytes, blob) => bytes + logCost(blob), 0))
  }
}

/** Whether history passes `reach` by. The disk then holds values from a commit that the ledger has lost. */
function skips(parent: CommitId, commit: CommitId, reach: CommitId): boolean {
  const lost = sequenceOf(reach)
  return sequenceOf(parent) < lost && lost <= sequenceOf(commit) && commit !== reach
}
