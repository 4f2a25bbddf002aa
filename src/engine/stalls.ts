import type { TaskId } from '../plan/task-id.ts'
import type { Loop } from './loop.ts'
import type { Clock } from './ports/clock.ts'
import type { Roster } from './roster.ts'
import type { Task } from './task.ts'

/** Shorter trouble, such as one broken connection, is over before spooling could help. */
const TROUBLE_MS = 400
/** Several times what the largest batches take on a healthy server. */
const SLOW_COMMIT_MS = 8000

/** Finds the tasks that the sink holds up, by looking at them now and then. */
export class Stalls {
  readonly #roster: Roster
  readonly #loop: Loop
  readonly #clock: Clock
  /** What each task was waiting for at the last look, and since when. */
  #waits = new Map<TaskId, { on: unknown; since: number }>()
  #idle = new Set<TaskId>()

  constructor(roster: Roster, loop: Loop, clock: Clock) {
    this.#roster = roster
    this.#loop = loop
    this.#clock = clock
  }

  look(): Set<TaskId> {
    const now = this.#clock.now()
    const before = this.#waits
    const stalled = new Set<TaskId>()
    this.#waits = new Map()
    const note = (task: TaskId, on: unknown, patienceMs: number): void => {
      const wait = before.get(task)?.on === on ? before.get(task)! : { on, since: now }
      this.#waits.set(task, wait)
      if (now - wait.since >= patienceMs) stalled.add(task)
    }
    const { tasks } = this.#loop
    const isBusy = tasks.some(isCommitting)
    const wasIdle = this.#idle
    this.#idle = new Set(tasks.filter(isIdle).map(({ id }) => id))
    for (const [task, tenure] of this.#roster.tenures) {
      // Trouble is cleared by the next commit, which a task with no input never makes.
      const isOver = wasIdle.has(task) && this.#idle.has(task)
      if (tenure.trouble !== undefined && !isOver) note(task, tenure, TROUBLE_MS)
    }
    for (const task of tasks) {
      // One commit is in flight at a time, so a slow one holds up the tasks that are not in it too.
      const isWaiting = isCommitting(task) || (isBusy && !this.#idle.has(task.id))
      if (isWaiting && !this.#waits.has(task.id)) note(task.id, task.confirmed, SLOW_COMMIT_MS)
    }
    return stalled
  }
}

function isCommitting({ ownCommits: [confirmed, sealed] }: Task): boolean {
  return sealed !== confirmed
}

function isIdle(task: Task): boolean {
  return task.lag === 0 && !task.isShutOut && !task.hasMoved && !isCommitting(task)
}
