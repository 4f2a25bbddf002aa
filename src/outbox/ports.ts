import type { Outlet } from '../engine/ports/output.ts'
import type { TaskId } from '../plan/task-id.ts'
import type { CommitId } from '../state/commit-id.ts'

/** The output of one commit, as the ledger holds it. */
export interface StoredOutput {
  commit: CommitId
  encoded: Buffer
}

/**
 * Whether a task's marker can be trusted. It is `new` until the first marker is known to be in Kafka, and no
 * record is published before that. A publisher sets `disputed` when it halts, and an operator turns that to `waived`.
 */
export type Standing = 'new' | 'sound' | 'disputed' | 'waived'

/** A task's outbox at one moment. */
export interface Survey {
  /** The last commit or claim in the task's row. */
  commit: CommitId
  /** The sequence number of the task's last claim. */
  claimed: number
  standing: Standing
  /** The last commit that was removed, or `NO_COMMIT`. */
  removed: CommitId
  /** In order. The first few may have been published. */
  waiting: { commit: CommitId; bytes: number }[]
}

/** A task's commits from the sequence number `from` up to and with `through`. */
export interface Stretch {
  task: TaskId
  from: number
  through: CommitId
}

/** The outbox in the ledger, which each commit with output adds to. Calls do not retry. */
export interface OutboxStore {
  survey(task: TaskId): Promise<Survey>
  /** In order. */
  read(stretch: Stretch): Promise<StoredOutput[]>
  /**
   * Deletes each stretch, and makes its `through` the task's `removed`. A stretch is skipped unless the outbox
   * holds that very commit: after a failover, its sequence numbers may belong to other output. All before it goes
   * too, since a failover can undo a removal, and what stayed below `removed` would be published again.
   */
  remove(stretches: Stretch[]): Promise<void>
  setStanding(task: TaskId, standing: 'sound' | 'disputed'): Promise<void>
}

/** One epoch of a task's transactional id. After any failure it is closed, and another is opened. */
export interface Producer {
  /** The marker of the last transaction that committed, unless there was none or Kafka has dropped it. */
  readonly marker: CommitId | undefined
  /** Writes each `Output.encoded` and the marker in one transaction. If it throws, the outcome is unknown. */
  publish(outputs: Buffer[], marker: CommitId): Promise<void>
  close(): void
}

/** Where output goes: Kafka, or the embedded log. Calls do not retry. */
export interface OutputLog extends Pick<Outlet, 'destination' | 'ensureInternal' | 'ensureOutput' | 'purge'> {
  /** Fences the task's earlier producers, ends their open transaction, and then reads the marker. */
  producer(task: TaskId): Promise<Producer>
}
