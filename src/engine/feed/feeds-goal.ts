import type { TaskId } from '../../plan/task-id.ts'
import type { TaskRow } from '../ports/ledger.ts'
import type { Task } from '../task.ts'

/** Says when the feeds have read all that their sources held at this worker's start. */
export class FeedsGoal {
  /** The feeds that have not, each with how often it had caught up at the first look. */
  readonly #left: Map<TaskId, number | undefined>

  constructor(feeds: TaskId[]) {
    this.#left = new Map(feeds.map((task) => [task, undefined]))
  }

  isMet(rows: TaskRow[], ownTasks: readonly Task[]): boolean {
    for (const { task, schedule } of rows.filter((row) => this.#left.has(row.task))) {
      const levels = schedule?.feed?.levels ?? 0
      const first = this.#left.get(task) ?? levels
      // On another worker, the look that was under way at the start may have missed something.
      if (levels >= first + 2 || ownTasks.some(({ id, feed }) => id === task && feed?.isLevel))
        this.#left.delete(task)
      else this.#left.set(task, first)
    }
    return this.#left.size === 0
  }
}
