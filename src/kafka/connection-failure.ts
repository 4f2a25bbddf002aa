import type { TLSSocket } from 'node:tls'
import { type Connection, UserError } from '@platformatic/kafka'
import { MillraceError, Unreachable } from '../error.ts'
import type { KafkaSettings } from './settings.ts'

type Cause = Error & { code?: string; apiId?: string; errors?: unknown[] }

/** Tells a broker that is away from one that refuses our credentials or certificates. */
export function connectionFailure(
  cause: unknown,
  address: string,
  settings: KafkaSettings,
  connection: Connection,
): MillraceError {
  const causes = causesOf(cause)
  const ours = causes.find((error) => error instanceof MillraceError)
  if (ours) return ours

  const root = causes.at(-1)
  const detail = (root?.message || root?.code || 'no reason given').trim().replace(/\.$/, '')
  const fail = (code: string, message: string): MillraceError => new MillraceError(code, message, { cause })
  const { sasl, tls } = settings

  if (sasl && root?.apiId === 'SASL_AUTHENTICATION_FAILED') {
    const what = 'username' in sasl ? `password of the user "${sasl.username}"` : 'token'
    return fail(
      'KAFKA_AUTHENTICATION',
      `Kafka at ${address} refused the ${what} (${sasl.mechanism}). Correct it.`,
    )
  }
  if (sasl && (root?.apiId === 'UNSUPPORTED_SASL_MECHANISM' || root?.apiId === 'ILLEGAL_SASL_STATE')) {
    const message = `Kafka at ${address} does not offer SASL ${sasl.mechanism}. Check the mechanism and the port.`
    return fail('KAFKA_AUTHENTICATION', message)
  }
  if ((connection.socket as TLSSocket | undefined)?.authorizationError) {
    const message = `The certificate of Kafka at ${address} is not trusted: ${detail}. Check the CA file and the host name.`
    return fail('KAFKA_TLS', message)
  }
  if (root?.code?.startsWith('ERR_SSL_')) {
    const message = `TLS with Kafka at ${address} failed (${root.code}). Check the client certificate, and that the port speaks TLS.`
    return fail('KAFKA_TLS', message)
  }
  if (!tls && root instanceof UserError && root.message.includes('TLS')) {
    return fail('KAFKA_TLS', `Kafka at ${address} requires TLS. Turn it on in the settings.`)
  }
  if (root?.code === 'ERR_SOCKET_BAD_PORT') {
    return fail('KAFKA_ADDRESS', `"${address}" is not the address of a broker. Write it as host:port.`)
  }
  // A listener that wants other security hangs up without a word, just as one that is stopping does.
  const hungUp = root?.code === 'ECONNRESET' || detail.startsWith('Connection closed')
  const hint = hungUp ? ' If it is running, check that the TLS and SASL settings match that port.' : ''
  return new Unreachable('KAFKA_UNREACHABLE', `Kafka at ${address} cannot be reached: ${detail}.${hint}`, {
    cause,
  })
}

/** The error and what caused it, outermost first. */
function causesOf(error: unknown): Cause[] {
  if (!(error instanceof Error)) return []
  return [error, ...causesOf(error.cause ?? (error as Cause).errors?.[0])]
}
