import type { Logger } from '../engine/ports/logger.ts'
import { MillraceError, messageOf, Unreachable } from '../error.ts'

const REMINDER_MS = 30_000

/** A leader or coordinator that moves fails a few requests in a row. That is routine, and is not logged. */
export const QUIET_FAILURES = 4

interface Outage {
  since: number
  loggedAt: number
  code: string | undefined
}

/** Logs trouble with a subject, such as a broker, when it starts, now and then, and when it ends. */
export class Outages {
  private readonly logger: Logger
  private readonly open = new Map<string, Outage>()

  constructor(logger: Logger) {
    this.logger = logger
  }

  report(subject: string, error: unknown): void {
    const now = performance.now()
    const code = error instanceof MillraceError ? error.code : undefined
    const known = this.open.get(subject)
    if (known && known.code === code && now - known.loggedAt < REMINDER_MS) return
    const since = known?.since ?? now
    this.open.set(subject, { since, loggedAt: now, code })
    const level = error instanceof Unreachable ? 'warn' : 'error'
    this.logger[level]({ code, seconds: Math.round((now - since) / 1000) }, `${messageOf(error)} Retrying.`)
  }

  clear(subject: string): void {
    const known = this.open.get(subject)
    if (!known) return
    this.open.delete(subject)
    this.logger.info({ seconds: Math.round((performance.now() - known.since) / 1000) }, `${subject} is back.`)
  }
}
