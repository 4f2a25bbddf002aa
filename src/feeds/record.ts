import { Halt, MillraceError, Trouble } from '../error.ts'
import { isInstant } from '../formats/instant.ts'
import type { Problem } from './reader/row.ts'
import { redacted } from './redact.ts'

/** Why one row or item is a dead letter. What is no fault of that record's is thrown on. */
export function problemOf(error: unknown): Problem {
  if (error instanceof Trouble || error instanceof Halt) throw error
  return { code: error instanceof MillraceError ? error.code : 'CALLBACK_THREW', reason: redacted(error) }
}

/** A record's timestamp, from what a feed's `time` has picked. */
export function timestampOf(time: unknown): number {
  const ms = isInstant(time) ? time.epochMs : time instanceof Date ? time.getTime() : time
  if (typeof ms === 'number' && ms >= 0 && Number.isSafeInteger(Math.floor(ms))) return Math.floor(ms)
  throw new MillraceError('INVALID_TIME', "the feed's time must give a Date, or milliseconds, from 1970 on")
}
