import { Crowded } from '../engine/ports/ledger.ts'
import { MillraceError, messageOf, Unreachable } from '../error.ts'
import { isServerError } from './server-error.ts'

/** Connection failures, shutdown and start-up, too many connections, and a server that is now a replica. */
const AWAY = /^(08...|57P0[1-5]|53300|25006|25P03)$/
const TLS_FAILURE = /certificate|SSL|TLS/i

/** What an error says about the connection to `server`, or nothing if the connection is sound. */
export function connectionError(error: unknown, server: string): MillraceError | undefined {
  if (error instanceof MillraceError) return error
  // A host with several addresses fails with one error for each.
  const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error)
  const state = isServerError(error) ? error.code : undefined
  // PgBouncer reports a refused login as a protocol violation, and `pg` a missing password by itself.
  if (state?.startsWith('28') || /authentication failed|^SASL: /.test(cause)) {
    return new MillraceError(
      'POSTGRES_LOGIN',
      `Postgres at ${server} refused the login: ${loginFault(cause)}`,
    )
  }
  if (state === '3D000') {
    return new MillraceError(
      'DATABASE_MISSING',
      `Postgres at ${server}: ${cause}. Create it, or mend DATABASE_URL`,
    )
  }
  if (state === undefined && TLS_FAILURE.test(cause) && !isCutOff(error)) {
    const message = `TLS to Postgres at ${server} failed: ${cause}. Check sslmode and sslrootcert in DATABASE_URL`
    return new MillraceError('POSTGRES_TLS', message)
  }
  if (state !== undefined && !AWAY.test(state)) return undefined
  return new (state === '53300' ? Crowded : Unreachable)(...unavailable(server, cause))
}

/** The server is read-only or silent, as a primary is after a failover. Other connections to it are no better. */
export class Deposed extends Unreachable {
  constructor(server: string, cause: string) {
    super(...unavailable(server, cause))
  }
}

function unavailable(server: string, cause: string): [code: string, message: string] {
  return ['POSTGRES_UNREACHABLE', `Postgres at ${server} is not available: ${cause}`]
}

function loginFault(cause: string): string {
  if (cause.includes('client password must be')) {
    return 'no password is given. Put it in DATABASE_URL, or name its file in DATABASE_PASSWORD_FILE'
  }
  if (cause.includes('pg_hba.conf'))
    return `${cause}. Check sslmode in DATABASE_URL, and the server's pg_hba.conf`
  return `${cause}. Check the user and the password`
}

function isCutOff(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === 'ECONNRESET'
}
