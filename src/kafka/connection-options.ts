import { createSecureContext, type SecureContext } from 'node:tls'
import type { ConnectionOptions, SASLOptions } from '@platformatic/kafka'
import { MillraceError, messageOf } from '../error.ts'
import { readSecret } from '../secret.ts'
import type { KafkaSettings } from './settings.ts'

/** The client's TLS and SASL options, with the files as they are now. */
export async function securityOptions({ tls, sasl }: KafkaSettings): Promise<ConnectionOptions> {
  return { tls: tls && { secureContext: await secureContext(tls) }, sasl: sasl && saslOptions(sasl) }
}

async function secureContext(tls: NonNullable<KafkaSettings['tls']>): Promise<SecureContext> {
  const files = [tls.caFile, tls.certFile, tls.keyFile]
  const [ca, cert, key] = await Promise.all(files.map((file) => file && readSecret({ file })))
  try {
    return createSecureContext({ ca, cert, key })
  } catch (cause) {
    const message =
      `The TLS files for Kafka (${files.filter(Boolean).join(', ')}) cannot be used: ${messageOf(cause)}. ` +
      'Check that they are PEM, and that the key belongs to the certificate.'
    throw new MillraceError('KAFKA_TLS', message, { cause })
  }
}

// Secrets are given as functions, so that re-authentication on a live connection reads them again too.
function saslOptions(sasl: NonNullable<KafkaSettings['sasl']>): SASLOptions {
  if (sasl.mechanism !== 'OAUTHBEARER') {
    return { mechanism: sasl.mechanism, username: sasl.username, password: () => readSecret(sasl.password) }
  }
  return {
    mechanism: sasl.mechanism,
    token: () => readSecret(sasl.token),
    // A refused token gets no error code, only a body that says why (RFC 7628, section 3.2.2).
    authBytesValidator(body, done) {
      if (body.length === 0) done(null, body)
      else
        done(
          new MillraceError('KAFKA_AUTHENTICATION', `Kafka refused the token: ${body}. Supply a valid one.`),
        )
    },
  }
}
