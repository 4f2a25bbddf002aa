import { Alarm } from './alarm.ts'
import { type Confirmed, commitAll } from './committer.ts'
import type { Clock } from './ports/clock.ts'
import type { Ledger } from './ports/ledger.ts'
import type { EngineSettings } from './settings.ts'
import type { Task } from './task.ts'

/** How long tasks run before I/O gets a turn. */
const SLICE_MS = 2
/** How long a task that is behind may keep its turn. Its keys then stay in the processor's cache. */
const TURN_MS = 40
/** A slice that takes this long has met a slow callback. */
const SLOW_SLICE_MS = 500
/** The least time from the start of one commit to the next, and what each task in the first adds to it. */
const FLOOR_MS = 3
const FLOOR_PER_TASK_MS = 0.25

/** A worker's one thread: it gives its tasks turns, and commits one set of batches while they fill the next. */
export class Loop {
  readonly #clock: Clock
  readonly #ledger: Ledger
  readonly #settings: EngineSettings
  readonly #confirmed: Confirmed
  readonly #alarm: Alarm
  #tasks: Task[] = []
  #turn = 0
  #turnEndsAt = 0
  #committing: Promise<void> | undefined
  #nextCommitAt = 0
  #stopped = false

  constructor(clock: Clock, ledger: Ledger, settings: EngineSettings, confirmed: Confirmed) {
    this.#clock = clock
    this.#ledger = ledger
    this.#settings = settings
    this.#confirmed = confirmed
    this.#alarm = new Alarm(clock)
  }

  get tasks(): readonly Task[] {
    return this.#tasks
  }

  /** Runs the task until it ends, and gives the cause. */
  async serve(task: Task): Promise<unknown> {
    this.#tasks = [...this.#tasks, task]
    this.wake()
    const cause = await task.ended
    this.#tasks = this.#tasks.filter((other) => other !== task)
    this.wake()
    return cause
  }

  wake(): void {
    this.#alarm.ring()
  }

  stop(): void {
    this.#stopped = true
    this.wake()
  }

  async run(): Promise<void> {
    while (!this.#stopped) {
      const start = this.#clock.now()
      const worked = this.#slice(start)
      const wasSlow = this.#clock.now() - start >= SLOW_SLICE_MS
      const untilDue = this.#commitIfDue()
      // Else each round trip of the transaction would wait for a callback, with its locks held.
      if (wasSlow) await this.#committing
      if (worked) await this.#clock.yield()
      else await this.#alarm.sleep(untilDue)
    }
  }

  /** Gives tasks a turn each, going on where the last slice ended. Returns whether any had work. */
  #slice(start: number): boolean {
    const tasks = this.#tasks
    const deadline = start + SLICE_MS
    let room = Math.min(this.#batchRoom(), this.#cacheRoom())
    let worked = false
    for (let i = 0; i < tasks.length; i++) {
      const task = tasks[this.#turn % tasks.length]!
      const before = task.batchBytes + task.cacheBytes
      const hadWork = task.step(deadline, room)
      const now = hadWork ? this.#clock.now() : start
      worked ||= hadWork
      room -= task.batchBytes + task.cacheBytes - before
      if (now < deadline || now >= this.#turnEndsAt || !task.isBehind) {
        this.#turn = (this.#turn + 1) % tasks.length
        this.#turnEndsAt = now + TURN_MS
      }
      if (now >= deadline) break
    }
    return worked
  }

  #batchRoom(): number {
    return this.#tasks.reduce((room, task) => room - task.batchBytes, this.#settings.batchBytes)
  }

  /** The other half of the cache is its old generation. */
  #cacheRoom(): number {
    return this.#tasks.reduce((room, task) => room - task.cacheBytes, this.#settings.cacheBytes / 2)
  }

  /** Starts a commit if one is due. Returns how long the loop may sleep unless it is woken. */
  #commitIfDue(): number {
    if (this.#committing) return Infinity
    const now = this.#clock.now()
    const moved = this.#tasks.filter((task) => task.hasMoved)
    const mustAge = this.#cacheRoom() <= 0
    const isFull = mustAge || this.#batchRoom() <= 0
    const agedAt =
      moved.reduce((at, task) => Math.min(at, task.openedAt), Infinity) + this.#settings.commitAgeMs
    const due = isFull || now >= agedAt ? moved : moved.filter((task) => !task.isBehind)
    if (due.length === 0 && !isFull) return agedAt - now
    if (now < this.#nextCommitAt && !isFull) return this.#nextCommitAt - now

    const sealed = due.map((task) => ({ task, batch: task.seal() }))
    if (mustAge) for (const task of this.#tasks) task.age()
    this.#nextCommitAt = now + FLOOR_MS + FLOOR_PER_TASK_MS * due.length
    this.#committing = commitAll(this.#ledger, sealed, this.#confirmed).then(() => {
      this.#committing = undefined
      this.wake()
    })
    return 0
  }
}
