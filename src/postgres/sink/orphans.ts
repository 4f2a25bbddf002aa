import type { DeadLetter } from '../../engine/ports/ledger.ts'
import type { Fault, PostgresSink } from './postgres-sink.ts'
import { isDelete, type Row } from './row.ts'

const FOREIGN_KEY_VIOLATION = '(SQLSTATE 23503)'
/** A row is tried again after half of the time that it has waited, within these bounds. */
const LEAST_PAUSE_MS = 1000
const MOST_PAUSE_MS = 60_000

/** For a rejected row whose parent is missing and may still come. Its last try is at the end of its wait. */
export function waitingOf(
  { parentWaitMs }: PostgresSink,
  row: Row,
  { reason }: Fault,
): DeadLetter['waiting'] {
  if (!parentWaitMs || !reason.endsWith(FOREIGN_KEY_VIOLATION) || isDelete(row)) return undefined
  const now = Date.now()
  const until = row.origin!.waitsUntil ?? now + parentWaitMs
  if (now >= until) return undefined
  const pauseMs = Math.min(Math.max((now - until + parentWaitMs) / 2, LEAST_PAUSE_MS), MOST_PAUSE_MS)
  return { until, retryAt: Math.min(until, Math.floor(now + pauseMs)) }
}
