import { parseTaskId, type TaskId } from '../plan/task-id.ts'
import type { Group } from './ports/group.ts'
import type { TaskRow } from './ports/ledger.ts'

/** Copies offsets to the consumer group, for lag tools. It only ever sees rows that the ledger has confirmed. */
export class Mirror {
  readonly #group: Group
  readonly #unsent = new Map<TaskId, TaskRow>()
  #sending: Promise<unknown> = Promise.resolve()

  constructor(group: Group) {
    this.#group = group
  }

  note(confirmed: TaskRow): void {
    this.#unsent.set(confirmed.task, confirmed)
  }

  /** Its new owner has newer offsets. */
  forget(task: TaskId): void {
    this.#unsent.delete(task)
  }

  /** Resolves to whether the group took the offsets. Calls take turns, so an older one never lands last. */
  send(): Promise<boolean> {
    const sent = this.#sending.then(() => this.#send())
    this.#sending = sent.catch(() => {})
    return sent
  }

  async #send(): Promise<boolean> {
    const rows = [...this.#unsent.values()]
    const offsets = rows.flatMap(({ task, positions }) => {
      const { partition } = parseTaskId(task)
      return Object.entries(positions).map(([topic, { offset }]) => ({ topic, partition, offset }))
    })
    if (offsets.length > 0 && !(await this.#group.mirror(offsets))) return false
    for (const row of rows) if (this.#unsent.get(row.task) === row) this.#unsent.delete(row.task)
    return true
  }
}
