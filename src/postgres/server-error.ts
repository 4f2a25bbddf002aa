import { MillraceError, Trouble } from '../error.ts'

/** An error that the server sent, as `pg` and PGlite both give it. `detail` may quote a row. */
export interface ServerError extends Error {
  code: string
  severity: string
  detail?: string
  routine?: string
}

export function isServerError(error: unknown): error is ServerError {
  return error instanceof Error && 'severity' in error && 'code' in error
}

export function hasState(error: unknown, sqlState: string): boolean {
  return isServerError(error) && error.code === sqlState
}

/** Whether the row is at fault: bad data, a broken constraint, a size limit or a trigger's exception. */
export function isRejection(error: unknown): error is ServerError {
  // A partition that nobody has made yet shares its SQLSTATE with a failed CHECK.
  return isServerError(error) && /^(22|23|54|P0)/.test(error.code) && error.routine !== 'ExecFindPartition'
}

/** Connections, transactions, resources, locks, shutdown, I/O, corruption, grants, and missing tables. */
const NO_ROW_IS_AT_FAULT = /^(08|25|40|53|55P03|57P|58|XX00[12]|42501|42P01|3F)/

/** Whether an error that is no rejection may still come from one row, as a trigger's or a timeout may. */
export function mayBeRowFailure(error: unknown): error is ServerError {
  return isServerError(error) && !NO_ROW_IS_AT_FAULT.test(error.code) && error.routine !== 'ExecFindPartition'
}

/** Gives a server's error a stable code, and says what was being done. Any other error stays as it is. */
export function explain(error: unknown, doing: string): unknown {
  if (!isServerError(error)) return error
  const message = `cannot ${doing}: ${error.message}`
  if (error.code === '40P01' || error.code === '40001') return new MillraceError('DEADLOCK', message)
  if (error.code === '42501') return new Trouble('GRANT_MISSING', `${message}. A grant is missing`)
  if (error.code === '55P03') return new Trouble('LOCK_TIMEOUT', `${message}. Another session holds the lock`)
  return new Trouble('POSTGRES_ERROR', `${message} (SQLSTATE ${error.code})`)
}
