import { Trouble, Unreachable } from '../../../src/error.ts'
import type { TaskId } from '../../../src/plan/task-id.ts'
import type { World } from '../world/world.ts'
import type { Database, Update } from './database.ts'

const IDLE_TIMEOUT_MS = 60_000

export function connectionLost(): Unreachable {
  return new Unreachable('POSTGRES_UNREACHABLE', 'Postgres is not available')
}

/** The server's side of a transaction. It holds its row locks until it ends, whatever becomes of its client. */
export class Transaction {
  readonly startedAt: number
  readonly updates: Update[] = []
  readonly #world: World
  readonly #database: Database
  readonly #ended = Promise.withResolvers<void>()
  #cancelTimeout: (() => void) | undefined

  constructor(world: World, database: Database) {
    this.#world = world
    this.#database = database
    this.startedAt = world.timeline.now
    database.open.add(this)
  }

  get isOpen(): boolean {
    return this.#database.open.has(this)
  }

  async lock(task: TaskId, timeoutMs: number): Promise<void> {
    const { locks } = this.#database
    for (let holder = locks.get(task); holder && this.isOpen; holder = locks.get(task)) {
      this.#world.count('lock waited for')
      const timeout = this.#world.timeline.sleep(timeoutMs).then(() => 'timeout')
      if (await Promise.race([holder.#ended.promise, this.#ended.promise, timeout])) {
        throw new Trouble('LOCK_TIMEOUT', 'another session holds the lock')
      }
    }
    if (!this.isOpen) throw connectionLost()
    locks.set(task, this)
  }

  /** Its statements are done, and it waits for the client's word. */
  idle(): void {
    this.#cancelTimeout = this.#world.timeline.after(IDLE_TIMEOUT_MS, () => this.end())
  }

  /** Returns false if it had been rolled back. */
  commit(): boolean {
    if (!this.isOpen) return false
    this.#database.apply(this.updates)
    this.end()
    return true
  }

  /** Rolls back whatever is not committed. */
  end(): void {
    const { locks, open } = this.#database
    open.delete(this)
    for (const [task, holder] of locks) if (holder === this) locks.delete(task)
    this.#cancelTimeout?.()
    this.#ended.resolve()
  }
}
