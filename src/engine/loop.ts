import type { Throttle } from '../pressure/throttle.ts'
import { Alarm } from './alarm.ts'
import { ApartLane } from './apart-lane.ts'
import { isOwnTrouble } from './caution.ts'
import { type Committer, isLockTimeout } from './committer.ts'
import type { Meter } from './figures/meter.ts'
import { Pacer } from './pacer.ts'
import type { Clock } from './ports/clock.ts'
import type { Allowance } from './runner.ts'
import type { EngineSettings } from './settings.ts'
import type { Task } from './task.ts'

/** How long tasks run before I/O gets a turn. */
const SLICE_MS = 2
/** How long a task that is behind may keep its turn. Its keys then stay in the processor's cache. */
const TURN_MS = 40
/** A slice that takes this long has met a slow callback. */
const SLOW_SLICE_MS = 500
/** The least time from the start of one commit to the next, and what each task in the first adds to it. */
const FLOOR_MS = 1
const FLOOR_PER_TASK_MS = 0.125
/** The age limit of a task's first batch. It has waited for its start already, and must soon show that it runs. */
const FIRST_AGE_MS = 25

/** A worker's one thread: it gives its tasks turns, and commits one set of batches while they fill the next. */
export class Loop {
  readonly #clock: Clock
  readonly #settings: EngineSettings
  readonly #committer: Committer
  readonly #throttle: Throttle
  readonly #alarm: Alarm
  readonly #pacer: Pacer
  readonly #apart: ApartLane
  readonly #meter: Meter | undefined
  #tasks: Task[] = []
  /** The tasks that share commits: all but those in the lane apart. */
  #sharing: Task[] = []
  #turn = 0
  #turnEndsAt = 0
  #committing: Promise<void> | undefined
  #nextCommitAt = 0
  #stopped = false

  constructor(
    clock: Clock,
    settings: EngineSettings,
    committer: Committer,
    throttle: Throttle,
    meter?: Meter,
  ) {
    this.#meter = meter
    this.#clock = clock
    this.#settings = settings
    this.#committer = committer
    this.#throttle = throttle
    this.#alarm = new Alarm(clock)
    this.#pacer = new Pacer(clock)
    const settled = (): void => this.#setTasks(this.#tasks)
    this.#apart = new ApartLane({ clock, settings, committer, pacer: this.#pacer, settled })
  }

  get tasks(): readonly Task[] {
    return this.#tasks
  }

  /** Runs the task until it ends, and gives the cause. */
  async serve(task: Task): Promise<unknown> {
    if (task.isApart) this.#apart.add(task)
    this.#setTasks([...this.#tasks, task])
    const cause = await task.ended
    this.#apart.delete(task)
    this.#setTasks(this.#tasks.filter((other) => other !== task))
    return cause
  }

  /** Gives sources other rates, by topic. */
  setRates(rates: ReadonlyMap<string, number>): void {
    this.#pacer.rates = rates
    this.#pacer.follow(this.tasks)
    this.wake()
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
      let worked = this.#slice(start)
      const end = this.#clock.now()
      const untilDue = this.#commitIfDue(end)
      // Else each round trip of the transaction would wait for a callback, with its locks held.
      if (end - start >= SLOW_SLICE_MS) await this.#committing
      worked = this.#apart.step(end + SLICE_MS) || worked
      if (worked) await this.#clock.yield()
      else await this.#alarm.sleep(Math.min(untilDue, this.#pacer.sleepMs()))
    }
  }

  #setTasks(tasks: Task[]): void {
    this.#tasks = tasks
    this.#sharing = tasks.filter((task) => !this.#apart.has(task))
    this.#pacer.follow(tasks)
    this.wake()
  }

  /** Gives tasks a turn each, going on where the last slice ended. Returns whether any had work. */
  #slice(start: number): boolean {
    const tasks = this.#sharing
    const deadline = start + SLICE_MS
    const room = this.#room(start)
    let worked = false
    let servedAt = start
    let firstServed: number | undefined
    for (let i = 0; i < tasks.length; i++) {
      const task = tasks[this.#turn % tasks.length]!
      const bytes = task.usedBytes
      const records = task.batchRecords
      const hadWork = this.#pacer.step(task, deadline, room)
      const now = hadWork ? this.#clock.now() : start
      worked ||= hadWork
      if (hadWork) {
        this.#meter?.worked(task, task.batchRecords - records, now - servedAt)
        servedAt = now
      }
      room.bytes -= task.usedBytes - bytes
      room.records -= task.batchRecords - records
      if (task.batchRecords > records) firstServed ??= this.#turn
      if (now < deadline || now >= this.#turnEndsAt || !task.isBehind) {
        this.#turn = (this.#turn + 1) % tasks.length
        this.#turnEndsAt = now + TURN_MS
      }
      if (now >= deadline) return worked
    }
    // Else one task would always come first, and could take all of a small batch or of a rate.
    if (firstServed !== undefined) this.#turn = firstServed + 1
    return worked
  }

  /** What the open batches may still take. */
  #room(now: number): Allowance {
    let bytes = this.#settings.batchBytes
    let records = this.#throttle.batchRecords(now)
    for (const task of this.#sharing) {
      bytes -= task.batchBytes
      records -= task.batchRecords
    }
    return { bytes: Math.min(bytes, this.#cacheRoom()), records }
  }

  /** The other half of the cache is its old generation. */
  #cacheRoom(): number {
    return this.#sharing.reduce((room, task) => room - task.cacheBytes, this.#settings.cacheBytes / 2)
  }

  #isFull(now: number): boolean {
    const { bytes, records } = this.#room(now)
    return bytes <= 0 || records <= 0
  }

  #agedAt({ openedAt, isNew }: Task): number {
    return openedAt + Math.min(this.#settings.commitAgeMs, isNew ? FIRST_AGE_MS : Infinity)
  }

  /** Starts a commit if one is due. Returns how long the loop may sleep unless it is woken. */
  #commitIfDue(now: number): number {
    if (this.#committing) return Infinity
    const moved = this.#sharing.filter((task) => task.hasMoved)
    const isFull = this.#isFull(now)
    const agedAt = moved.reduce((at, task) => Math.min(at, this.#agedAt(task)), Infinity)
    const due = isFull || now >= agedAt ? moved : moved.filter((task) => !task.isBehind)
    if (due.length === 0 && !isFull) return agedAt - now
    const startAt = Math.max(this.#throttle.restsUntil, isFull ? now : this.#nextCommitAt)
    if (now < startAt) return startAt - now

    if (!this.#settings.commitsAtOnce) this.#nextCommitAt = now + FLOOR_MS + FLOOR_PER_TASK_MS * due.length
    this.#committing = this.#commit(due, isFull).then(() => {
      this.#committing = undefined
      this.wake()
    })
    return 0
  }

  async #commit(tasks: Task[], isFull: boolean): Promise<void> {
    const throttle = this.#throttle
    const load = { records: 0, rows: 0, bytes: 0 }
    // After a full batch, a cache with little room left would end the next one while it is tiny.
    const mustAge = isFull && this.#cacheRoom() < this.#settings.cacheBytes / 4
    const sealed = tasks.map((task) => {
      load.records += task.batchRecords
      load.bytes += task.batchBytes
      const batch = task.seal()
      for (const { count } of batch.rows.values()) load.rows += count
      return { task, batch }
    })
    if (mustAge) for (const task of this.#sharing) task.age()
    if (sealed.length === 0) return

    throttle.began(this.#clock.now(), load)
    const error = await this.#committer.commitTogether(sealed)
    const now = this.#clock.now()
    if (isLockTimeout(error)) throttle.throttled(now)
    if (error === undefined) throttle.committed(now, this.#isFull(now))
    else throttle.failed(now, isOwnTrouble(error))
  }
}
