import { anyText, brokerList, count, duration, oneOf, type Parse, size, yesOrNo } from './option-values.ts'

/** An option, declared once. Its flag is its name in kebab case, and its help and docs come from here too. */
export interface OptionSpec<T = unknown> {
  variable: string
  /** What the value is called in the help. */
  value: string
  parse: Parse<T>
  about: string
  default?: string
  /** It has no flag, since the arguments of a process can be read by every user of the machine. */
  secret?: true
}

/** The parsed values of a table of options. */
export type Values<Table extends Record<string, OptionSpec>> = {
  [Name in keyof Table]:
    | ReturnType<Table[Name]['parse']>
    | (Table[Name] extends { default: string } ? never : undefined)
}

const file = { value: 'file', parse: anyText }

export const POSTGRES_OPTIONS = {
  databaseUrl: {
    variable: 'DATABASE_URL',
    value: 'url',
    parse: anyText,
    secret: true,
    about: 'Where Postgres is: postgres://user:password@host:5432/database. Required',
  },
  databasePasswordFile: {
    ...file,
    variable: 'DATABASE_PASSWORD_FILE',
    about: 'Holds the Postgres password, and is read for each connection',
  },
} satisfies Record<string, OptionSpec>

export const KAFKA_OPTIONS = {
  brokers: {
    variable: 'KAFKA_BROKERS',
    value: 'host:port,...',
    parse: brokerList,
    about: 'Bootstrap brokers. Required',
  },
  tls: {
    variable: 'KAFKA_TLS',
    value: 'true|false',
    parse: yesOrNo,
    about: 'Whether to reach Kafka over TLS. Naming any of its files turns it on',
  },
  tlsCaFile: {
    ...file,
    variable: 'KAFKA_TLS_CA_FILE',
    about: "The authority of the brokers' certificates, as PEM",
  },
  tlsCertFile: { ...file, variable: 'KAFKA_TLS_CERT_FILE', about: "This client's certificate, as PEM" },
  tlsKeyFile: { ...file, variable: 'KAFKA_TLS_KEY_FILE', about: "This client's private key, as PEM" },
  saslMechanism: {
    variable: 'KAFKA_SASL_MECHANISM',
    value: 'name',
    parse: oneOf('PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER'),
    about: 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER',
  },
  saslUsername: {
    variable: 'KAFKA_SASL_USERNAME',
    value: 'name',
    parse: anyText,
    about: 'The user, for PLAIN and SCRAM',
  },
  saslPassword: {
    variable: 'KAFKA_SASL_PASSWORD',
    value: 'text',
    parse: anyText,
    secret: true,
    about: 'The password, or the token for OAUTHBEARER',
  },
  saslPasswordFile: {
    ...file,
    variable: 'KAFKA_SASL_PASSWORD_FILE',
    about: 'Holds that password or token, and is read for each connection',
  },
} satisfies Record<string, OptionSpec>

export const GROUP_OPTIONS = {
  stateDir: {
    variable: 'MILLRACE_STATE_DIR',
    value: 'folder',
    parse: anyText,
    default: 'state',
    about: 'Where local state is kept. It must be on a local or block volume',
  },
  workers: {
    variable: 'MILLRACE_WORKERS',
    value: 'count',
    parse: count(256),
    default: '1',
    about: 'Worker processes. With more than one, a supervisor restarts any that dies',
  },
  sessionTimeout: {
    variable: 'MILLRACE_SESSION_TIMEOUT',
    value: 'duration',
    parse: duration('1s', '30m'),
    default: '8s',
    about: 'How long a dead worker keeps its tasks. Brokers refuse less than 6s by default',
  },
  stuckAfter: {
    variable: 'MILLRACE_STUCK_AFTER',
    value: 'duration',
    parse: duration('2s', '1d'),
    default: '5m',
    about: 'How long one callback may run before its worker loses its tasks',
  },
  deadLetterKeep: {
    variable: 'MILLRACE_DEAD_LETTER_KEEP',
    value: 'duration',
    parse: duration('1s', '36500d'),
    about: 'Deletes dead letters of this age. Without it, they stay until they are replayed or discarded',
  },
} satisfies Record<string, OptionSpec>

export const SPOOL_KEY_OPTIONS = {
  spoolKey: {
    variable: 'MILLRACE_SPOOL_KEY',
    value: 'hex',
    parse: anyText,
    secret: true,
    about: 'Encrypts the spool with AES-256-GCM. 64 hexadecimal digits',
  },
  spoolKeyFile: { ...file, variable: 'MILLRACE_SPOOL_KEY_FILE', about: 'Holds that key' },
} satisfies Record<string, OptionSpec>

export const SPOOL_OPTIONS = {
  spoolLimit: {
    variable: 'MILLRACE_SPOOL_LIMIT',
    value: 'size',
    parse: size('0B', '1TB'),
    default: '10GB',
    about: "Disk space for each worker's spool. With 0B, nothing more is spooled",
  },
  ...SPOOL_KEY_OPTIONS,
} satisfies Record<string, OptionSpec>

export const OUTBOX_OPTIONS = {
  outboxLimit: {
    variable: 'MILLRACE_OUTBOX_LIMIT',
    value: 'size',
    parse: size('4KB', '1GB'),
    default: '64MB',
    about:
      'Kafka output that a worker may have waiting to be published. Its tasks pause at their share of it',
  },
} satisfies Record<string, OptionSpec>

export const ENGINE_OPTIONS = {
  commitAge: {
    variable: 'MILLRACE_COMMIT_AGE',
    value: 'duration',
    parse: duration('1ms', '1m'),
    default: '3s',
    about: 'How long a batch grows while its task is behind. A task that has caught up commits at once',
  },
  batchMemory: {
    variable: 'MILLRACE_BATCH_MEMORY',
    value: 'size',
    parse: size('4KB', '1GB'),
    default: '30MB',
    about: "The size at which a worker's open batches are committed. Those in flight take as much again",
  },
  cacheMemory: {
    variable: 'MILLRACE_CACHE_MEMORY',
    value: 'size',
    parse: size('4KB', '1GB'),
    default: '48MB',
    about: 'Recently used state that a worker keeps in memory',
  },
  queueMemory: {
    variable: 'MILLRACE_QUEUE_MEMORY',
    value: 'size',
    parse: size('4KB', '4GB'),
    default: '8MB',
    about: 'Fetched input that a worker may hold',
  },
  shutdownTimeout: {
    variable: 'MILLRACE_SHUTDOWN_TIMEOUT',
    value: 'duration',
    parse: duration('100ms', '1h'),
    default: '25s',
    about: 'How long a stopping worker has to hand its tasks over and commit',
  },
  logLevel: {
    variable: 'MILLRACE_LOG_LEVEL',
    value: 'level',
    parse: oneOf('debug', 'info', 'warn', 'error', 'silent'),
    default: 'info',
    about: 'debug, info, warn, error or silent',
  },
} satisfies Record<string, OptionSpec>

export type PostgresOptions = Values<typeof POSTGRES_OPTIONS>
export type KafkaOptions = Values<typeof KAFKA_OPTIONS>
export type GroupOptions = Values<typeof GROUP_OPTIONS>
export type SpoolKeyOptions = Values<typeof SPOOL_KEY_OPTIONS>
export type SpoolOptions = Values<typeof SPOOL_OPTIONS>
export type EngineOptions = Values<typeof ENGINE_OPTIONS>

export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`
}
