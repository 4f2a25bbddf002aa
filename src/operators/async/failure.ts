import { durationMs } from '../../dsl/duration.ts'
import type { MapAsyncStep } from '../../dsl/map-async.ts'
import { MillraceError, messageOf } from '../../error.ts'
import { retryAfterMs } from '../../pressure/retry-after.ts'

/** The service has said that the request itself is wrong. */
const BAD_REQUEST = new Set([400, 413, 414, 422])
const OVERLOADED = new Set([429, 503])
/** Credentials and gateways, of which no record is the cause. */
const UNAVAILABLE = new Set([401, 407, 502, ...OVERLOADED])
/** No request has reached the service. */
const UNREACHABLE = new Set([
  'ECONNREFUSED',
  'ENOTFOUND',
  'EAI_AGAIN',
  'EHOSTUNREACH',
  'ENETUNREACH',
  'UND_ERR_CONNECT_TIMEOUT',
])
/** A wait that `onError` asks for is cut to this, as a `Retry-After` is. */
const LONGEST_WAIT_MS = 24 * 3_600_000

/** What a failed attempt means. */
export interface Failure {
  blames: 'record' | 'service' | 'unknown'
  /** Whether fewer calls at once might help. */
  isOverload: boolean
  /** What the service or `onError` has asked for. */
  waitMs: number | undefined
  /** Names it without its message, which may quote the record. */
  label: string
}

interface Thrown {
  status?: unknown
  statusCode?: unknown
  code?: unknown
  response?: Thrown
  cause?: Thrown
}

/** The reason of a signal that has timed out. */
export class CallTimeout extends MillraceError {
  constructor(step: string, ms: number) {
    super('CALL_TIMEOUT', `the call of ${step} took more than ${ms} ms`)
  }
}

export function failureOf({ onError }: MapAsyncStep, error: unknown, attempt: number, now: number): Failure {
  const status = statusOf(error)
  const code = codeOf(error)
  const isTimeout = error instanceof CallTimeout
  const waitMs = retryAfterMs(error, now)
  const isAway = waitMs !== undefined || UNAVAILABLE.has(status!) || UNREACHABLE.has(code!)
  const failure: Failure = {
    blames: isAway ? 'service' : BAD_REQUEST.has(status!) ? 'record' : 'unknown',
    isOverload: isTimeout || waitMs !== undefined || OVERLOADED.has(status!),
    waitMs,
    label: status === undefined ? (code ?? 'an error') : `status ${status}`,
  }
  try {
    return { ...failure, ...meaningOf(onError?.(error, { attempt, status, isTimeout })) }
  } catch {
    // That is the code's fault, so it makes no dead letter.
    const label = `${failure.label}, on which onError throws or gives no verdict`
    return { ...failure, blames: 'service', label }
  }
}

/** What a dead letter says of the last failure. */
export function causeOf(error: unknown, attempts: number): MillraceError {
  const text = error instanceof Response ? `status ${error.status}` : messageOf(error)
  const code = error instanceof CallTimeout ? error.code : 'CALL_FAILED'
  return new MillraceError(code, attempts === 1 ? text : `${text} (attempt ${attempts})`)
}

function meaningOf(verdict: ReturnType<NonNullable<MapAsyncStep['onError']>>): Partial<Failure> {
  if (verdict === undefined) return {}
  if (verdict === 'dead-letter') return { blames: 'record' }
  if (verdict === 'retry') return { blames: 'service' }
  const waitMs = Math.min(durationMs(verdict.retryAfter, 'retryAfter', 0), LONGEST_WAIT_MS)
  return { blames: 'service', waitMs }
}

function statusOf(error: unknown): number | undefined {
  const { status, statusCode, response } = (error ?? {}) as Thrown
  return [status, statusCode, response?.status, response?.statusCode].find(Number.isInteger) as
    | number
    | undefined
}

/** `fetch` keeps the system's error as its cause. */
function codeOf(error: unknown): string | undefined {
  const { code, cause } = (error ?? {}) as Thrown
  return [code, cause?.code].find(
    (each): each is string => typeof each === 'string' && /^[A-Z_]{1,40}$/.test(each),
  )
}
