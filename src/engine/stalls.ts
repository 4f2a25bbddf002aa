import type { TaskId } from '../plan/task-id.ts'
import type { Loop } from './loop.ts'
import type { Clock } from './ports/clock.ts'
import type { Roster } from './roster.ts'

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
    const { tenures } = this.#roster
    for (const [task, tenure] of tenures) if (tenure.trouble !== undefined) note(task, tenure, TROUBLE_MS)
    for (const { id, ownCommits } of this.#loop.tasks) {
      const [confirmed, sealed] = ownCommits
      if (sealed !== confirmed && !this.#waits.has(id)) note(id, sealed, SLOW_COMMIT_MS)
    }
    return stalled
  }
}
