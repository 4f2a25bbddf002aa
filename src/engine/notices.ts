import { Halt, MillraceError, messageOf } from '../error.ts'
import type { Clock } from './ports/clock.ts'
import type { Logger } from './ports/logger.ts'

const REPEAT_MS = 30_000

/** Logs trouble once and then now and again, however many tasks and retries run into it. */
export class Notices {
  readonly #logger: Logger
  readonly #clock: Clock
  readonly #loggedAt = new Map<string, number>()

  constructor(logger: Logger, clock: Clock) {
    this.#logger = logger
    this.#clock = clock
  }

  trouble(error: unknown, fields: object = {}): void {
    const message = messageOf(error)
    const now = this.#clock.now()
    for (const [logged, at] of this.#loggedAt) if (now - at >= REPEAT_MS) this.#loggedAt.delete(logged)
    if (this.#loggedAt.has(message)) return
    this.#loggedAt.set(message, now)
    const cause = error instanceof MillraceError ? { code: error.code } : { stack: (error as Error)?.stack }
    if (error instanceof Halt) this.#logger.error({ ...fields, ...cause }, `halted: ${message}`)
    else this.#logger.warn({ ...fields, ...cause }, `waiting: ${message}`)
  }
}
