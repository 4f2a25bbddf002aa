import { type AdminSettings, defaultAddress } from '../admin/settings.ts'
import type { EngineSettings } from '../engine/settings.ts'
import { MillraceError } from '../error.ts'
import type { KafkaSettings } from '../kafka/settings.ts'
import type { PostgresSettings } from '../postgres/pool.ts'
import type { PressureSettings } from '../pressure/settings.ts'
import type { Secret } from '../secret.ts'
import type { HttpOptions } from './http-options.ts'
import type { EngineOptions, KafkaOptions, PostgresOptions } from './options.ts'

function invalid(message: string): MillraceError {
  return new MillraceError('SETTING_INVALID', message)
}

export function postgresSettings({
  databaseUrl: url,
  databasePasswordFile,
}: PostgresOptions): PostgresSettings {
  const form = 'postgres://user:password@host:5432/database'
  if (url === undefined) throw invalid(`DATABASE_URL is not set. Set it to ${form}`)
  // The message must not quote the URL, which may hold the password. A socket's URL has no host.
  if (!/^postgres(ql)?:\/\//.test(url) || !URL.canParse(url.replace('@/', '@socket/'))) {
    throw invalid(`DATABASE_URL is not of the form ${form}. Percent-encode any / ? # or % in the password`)
  }
  return { url, passwordFile: databasePasswordFile }
}

export function kafkaSettings(options: KafkaOptions, clientId: string): KafkaSettings {
  const { brokers } = options
  if (brokers === undefined) {
    throw invalid(
      'KAFKA_BROKERS is not set. Set it to host:port, or try a topology without servers: millrace dev',
    )
  }
  return { brokers, clientId, tls: tlsOf(options), sasl: saslOf(options) }
}

function tlsOf({
  tls,
  tlsCaFile: caFile,
  tlsCertFile: certFile,
  tlsKeyFile: keyFile,
}: KafkaOptions): KafkaSettings['tls'] {
  const hasFiles = (caFile ?? certFile ?? keyFile) !== undefined
  if (tls === false && hasFiles)
    throw invalid('KAFKA_TLS is false, yet a KAFKA_TLS file is set. Remove one of them')
  if ((certFile === undefined) !== (keyFile === undefined)) {
    throw invalid('KAFKA_TLS_CERT_FILE and KAFKA_TLS_KEY_FILE go together. Set both')
  }
  return tls || hasFiles ? { caFile, certFile, keyFile } : undefined
}

function saslOf(options: KafkaOptions): KafkaSettings['sasl'] {
  const {
    saslMechanism: mechanism,
    saslUsername: username,
    saslPassword: value,
    saslPasswordFile: file,
  } = options
  if (mechanism === undefined) {
    if ((username ?? value ?? file) !== undefined)
      throw invalid('KAFKA_SASL_MECHANISM is not set, yet a login is')
    return undefined
  }
  if ((value === undefined) === (file === undefined)) {
    throw invalid(`${mechanism} needs one of KAFKA_SASL_PASSWORD and KAFKA_SASL_PASSWORD_FILE`)
  }
  const secret: Secret = file === undefined ? { value: value! } : { file }
  if (mechanism === 'OAUTHBEARER') return { mechanism, token: secret }
  if (username === undefined) throw invalid(`${mechanism} needs KAFKA_SASL_USERNAME`)
  return { mechanism, username, password: secret }
}

/** There are none without a port. */
export function adminSettings({
  port,
  host,
  token: value,
  tokenFile: file,
  advertise,
}: HttpOptions): AdminSettings | undefined {
  if (port === undefined) return undefined
  if (value !== undefined && file !== undefined)
    throw invalid('MILLRACE_HTTP_TOKEN and MILLRACE_HTTP_TOKEN_FILE are both set. Remove one of them')
  const token = value !== undefined ? { value } : file !== undefined ? { file } : undefined
  return { port, host, token, address: advertise ?? defaultAddress(host, port) }
}

export function engineSettings(
  options: EngineOptions,
  pressure: PressureSettings,
  mode: Pick<EngineSettings, 'untilCaughtUp' | 'failFast'>,
): EngineSettings {
  return {
    commitAgeMs: options.commitAge,
    batchBytes: options.batchMemory,
    cacheBytes: options.cacheMemory,
    queueBytes: options.queueMemory,
    shutdownMs: options.shutdownTimeout,
    ...pressure,
    ...mode,
  }
}
