import type { Committer } from './committer.ts'
import type { Pacer } from './pacer.ts'
import type { Clock } from './ports/clock.ts'
import type { EngineSettings } from './settings.ts'
import type { Task } from './task.ts'

/** A batch that may well fail again is kept small. */
const MOST_RECORDS = 5000
/** Its part of the memory for batches, and for the cache. */
const MEMORY_SHARE = 1 / 8

/** What the lane gets from the loop. */
export interface ApartLaneHost {
  clock: Clock
  settings: EngineSettings
  pacer: Pacer
  committer: Committer
  /** Called after each commit. Its task may have left the lane. */
  settled: () => void
}

/**
 * Runs the tasks whose last commit failed, one batch at a time and on another connection, until each is past
 * the batch that failed. So a task that waits on a lock or a slow row holds up no sound one.
 */
export class ApartLane {
  readonly #host: ApartLaneHost
  /** In the order of their turns. */
  readonly #tasks = new Set<Task>()
  /** The one task that has a batch, open or in flight. */
  #current: Task | undefined
  #isCommitting = false

  constructor(host: ApartLaneHost) {
    this.#host = host
  }

  add(task: Task): void {
    this.#tasks.add(task)
  }

  delete(task: Task): void {
    this.#tasks.delete(task)
    if (task === this.#current) this.#current = undefined
  }

  has(task: Task): boolean {
    return this.#tasks.has(task)
  }

  /** Returns whether there was anything to do. */
  step(deadline: number): boolean {
    if (this.#isCommitting || this.#tasks.size === 0) return false
    const { settings, pacer, clock } = this.#host
    const mostBytes = MEMORY_SHARE * Math.min(settings.batchBytes, settings.cacheBytes)
    const mostRecords = Math.min(settings.maxBatch, Math.max(settings.minBatch, MOST_RECORDS))
    for (const task of this.#current ? [this.#current] : this.#tasks) {
      // A failing row is known by its neighbours, so neither its size nor its age sends it off alone.
      const isAlone = task.batchRecords < 2
      const bytes = isAlone ? mostBytes : mostBytes - task.batchBytes - task.cacheBytes
      const records = mostRecords - task.batchRecords
      const worked = pacer.step(task, deadline, { bytes, records })
      if (!task.hasMoved) {
        if (worked) return true
        continue
      }
      this.#current = task
      const isAged = !isAlone && clock.now() - task.openedAt >= settings.commitAgeMs
      if (isAged || (!worked && (task.isDry || bytes <= 0 || records <= 0))) void this.#commit(task)
      return worked
    }
    return false
  }

  async #commit(task: Task): Promise<void> {
    this.#isCommitting = true
    const batch = task.seal()
    task.age()
    await this.#host.committer.commitApart({ task, batch }, this.#tasks.size > 1)
    this.#isCommitting = false
    this.#current = undefined
    if (this.#tasks.delete(task) && task.isApart) this.#tasks.add(task)
    this.#host.settled()
  }
}
