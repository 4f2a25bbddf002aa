import type { Output } from '../../engine/ports/output.ts'
import type { OutboxStore, Standing, StoredOutput, Stretch, Survey } from '../../outbox/ports.ts'
import type { TaskId } from '../../plan/task-id.ts'
import { type CommitId, NO_COMMIT, sequenceOf } from '../../state/commit-id.ts'
import type { TaskRecord } from './task-record.ts'

/** One task's part of the outbox. It is never changed, so a failover can go back to an old one. */
interface Tray {
  standing: Standing
  removed: CommitId
  waiting: StoredOutput[]
}

const EMPTY: Tray = { standing: 'new', removed: NO_COMMIT, waiting: [] }

/** The outbox of a ledger in memory. Each call takes effect before it returns. */
export class MemoryOutbox implements OutboxStore {
  trays: Map<TaskId, Tray> = new Map()
  readonly #tasks: Map<TaskId, TaskRecord>

  constructor(tasks: Map<TaskId, TaskRecord>) {
    this.#tasks = tasks
  }

  add(task: TaskId, commit: CommitId, { encoded }: Output): void {
    const tray = this.#tray(task)
    this.trays.set(task, { ...tray, waiting: [...tray.waiting, { commit, encoded: Buffer.from(encoded) }] })
  }

  /** The sequence number of the first commit in the outbox of each task that has one. */
  unpublished(): { task: TaskId; seq: number }[] {
    return [...this.trays].flatMap(
      ([
        task,
        {
          waiting: [first],
        },
      ]) => (first ? [{ task, seq: sequenceOf(first.commit) }] : []),
    )
  }

  async survey(task: TaskId): Promise<Survey> {
    const { row, claimed } = this.#tasks.get(task)!
    const tray = this.#tray(task)
    const waiting = tray.waiting.map(({ commit, encoded }) => ({ commit, bytes: encoded.length }))
    return { ...tray, commit: row.commit, claimed, waiting }
  }

  async read(stretch: Stretch): Promise<StoredOutput[]> {
    return this.#tray(stretch.task).waiting.filter(({ commit }) => covers(stretch, commit))
  }

  async remove(stretches: Stretch[]): Promise<void> {
    for (const stretch of stretches) {
      const tray = this.#tray(stretch.task)
      if (!tray.waiting.some(({ commit }) => commit === stretch.through)) continue
      const waiting = tray.waiting.filter(({ commit }) => sequenceOf(commit) > sequenceOf(stretch.through))
      this.trays.set(stretch.task, { ...tray, removed: stretch.through, waiting })
    }
  }

  async setStanding(task: TaskId, standing: Standing): Promise<void> {
    this.trays.set(task, { ...this.#tray(task), standing })
  }

  #tray(task: TaskId): Tray {
    return this.trays.get(task) ?? EMPTY
  }
}

function covers({ from, through }: Stretch, commit: CommitId): boolean {
  return sequenceOf(commit) >= from && sequenceOf(commit) <= sequenceOf(through)
}
