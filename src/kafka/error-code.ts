import { protocolErrors, protocolErrorsCodesById } from '@platformatic/kafka'
import { MillraceError, Unreachable } from '../error.ts'

/** Kafka's name for an error code, such as `NOT_LEADER_OR_FOLLOWER`. */
export function errorName(code: number): string {
  return code === 0 ? 'NONE' : (protocolErrorsCodesById[code] ?? `error ${code}`)
}

/** The error for a code that Kafka gave about `subject`: `Unreachable` where it passes by itself. */
export function refusal(code: number, subject: string, rights = 'Read'): MillraceError {
  const name = errorName(code)
  if (name.endsWith('_AUTHORIZATION_FAILED')) {
    const message = `Kafka denies access to ${subject} (${name}). Grant this principal an ACL with ${rights} on it.`
    return new MillraceError('KAFKA_DENIED', message)
  }
  if (protocolErrors[name]?.canRetry) {
    return new Unreachable('KAFKA_UNREACHABLE', `Kafka cannot serve ${subject} at present (${name}).`)
  }
  return new MillraceError(
    'KAFKA_REFUSED',
    `Kafka refused a request for ${subject} (${name}). See the broker's log.`,
  )
}
