import pg from 'pg'
import { parse, toClientConfig } from 'pg-connection-string'
import { MillraceError, messageOf } from '../error.ts'
import { readSecret } from '../secret.ts'
import { connectionError, Deposed } from './connection-error.ts'
import { CopyQuery } from './copy-query.ts'
import { hasState } from './server-error.ts'
import type { Parameter, SqlResult, Transaction } from './sql.ts'
import { StatementNames } from './statement-names.ts'

export interface PostgresSettings {
  url: string
  /** Holds the password, and is read for each connection. */
  passwordFile?: string | undefined
}

const CONNECT_MS = 10_000
/** Longer than any timeout on the server, so it only ends the wait on a link that has died in silence. */
const SILENCE_MS = 150_000
/** For a statement that takes no lock and does no work. Behind a pooler, it may have to wait its turn. */
const CHECK_MS = 15_000

const NO_SUCH_STATEMENT = '26000'

const types = new pg.TypeOverrides()
types.setTypeParser(pg.types.builtins.INT8, (text) =>
  Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text),
)

/** One connection to Postgres. Its password and certificates are read when it opens, so they may be rotated. */
export class Connection implements Transaction {
  readonly #client: pg.Client
  readonly #server: string
  readonly #names = new StatementNames(() => this.#hasOwnBackend())
  #broken: MillraceError | undefined

  private constructor(config: pg.ClientConfig) {
    this.#client = new pg.Client({
      application_name: 'millrace',
      ...config,
      connectionTimeoutMillis: CONNECT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_MS,
      pipeline: true,
      types,
    })
    this.#server = `${this.#client.host}:${this.#client.port}`
    this.#client.on('error', (error) => this.#failed(error))
  }

  static async open({ url, passwordFile }: PostgresSettings): Promise<Connection> {
    const config = configOf(url)
    if (passwordFile) config.password = await readSecret({ file: passwordFile })
    const connection = new Connection(config)
    try {
      await connection.#client.connect()
    } catch (error) {
      // `pg` leaves the socket open when it gives up a login, and the server would keep a place for it.
      connection.#client.connection.stream.destroy()
      throw connection.#failed(error)
    }
    return connection
  }

  /** Why it can no longer be used, if so. */
  get broken(): MillraceError | undefined {
    return this.#broken
  }

  async query<Row>(text: string, values?: Parameter[], keepsPlan = false): Promise<SqlResult<Row>> {
    const name = keepsPlan ? this.#names.of(text) : undefined
    // With an empty list, `pg` would fall back on the simple protocol, which takes several statements.
    const query = { name, text, values, queryMode: values && 'extended' } as pg.QueryConfig
    const { rows, rowCount } = await this.#runWithin(SILENCE_MS, () => this.#client.query(query))
    return { rows, count: rowCount ?? 0 }
  }

  async script(text: string): Promise<void> {
    await this.#run(() => this.#client.query(text))
  }

  async copy(text: string, chunks: Iterable<Buffer>): Promise<void> {
    await this.#runWithin(SILENCE_MS, () => CopyQuery.run(this.#client, text, chunks))
  }

  async commit(): Promise<void> {
    const { command } = await this.#runWithin(SILENCE_MS, () => this.#client.query('commit'))
    if (command !== 'COMMIT')
      throw new MillraceError('POSTGRES_ERROR', 'Postgres rolled the transaction back')
  }

  /** Throws, and breaks the connection, unless the server answers soon and takes writes. */
  async check(): Promise<void> {
    const { rows } = await this.#runWithin(CHECK_MS, () => this.#client.query('show transaction_read_only'))
    if (rows[0].transaction_read_only === 'on') throw this.cut(new Deposed(this.#server, 'it is read-only'))
  }

  /** Fails every statement, sent or not, with the first cause that was given. Returns that cause. */
  cut(cause: MillraceError): MillraceError {
    this.#broken ??= cause
    this.#client.connection.stream.destroy()
    return this.#broken
  }

  close(): Promise<void> {
    return this.#client.end()
  }

  /** A pooler tells a client that logs in a process id of its own making. */
  async #hasOwnBackend(): Promise<boolean> {
    const { rows } = await this.query<{ pid: number }>('select pg_catalog.pg_backend_pid() as pid')
    return rows[0]!.pid === (this.#client as pg.Client & { processID: number }).processID
  }

  async #runWithin<T>(ms: number, query: () => Promise<T>): Promise<T> {
    let isAnswered = false
    const giveUp = (): void => {
      if (!isAnswered) this.cut(new Deposed(this.#server, `no answer in ${ms / 1000} seconds`))
    }
    // Timers run before sockets are read, and after a slow callback the answer may be waiting there.
    const timer = setTimeout(() => setImmediate(giveUp), ms)
    try {
      return await this.#run(query)
    } finally {
      isAnswered = true
      clearTimeout(timer)
    }
  }

  async #run<T>(query: () => Promise<T>): Promise<T> {
    try {
      return await query()
    } catch (error) {
      throw this.#failed(error)
    }
  }

  #failed(error: unknown): unknown {
    if (hasState(error, NO_SUCH_STATEMENT)) this.#names.stop()
    const lost = connectionError(error, this.#server)
    return lost ? this.cut(lost) : error
  }
}

/** `sslmode` has the meaning that it has for `psql`. */
function configOf(url: string): pg.ClientConfig {
  try {
    return toClientConfig(parse(url, { useLibpqCompat: !/[?&]uselibpqcompat=/.test(url) }))
  } catch (cause) {
    throw new MillraceError('SETTING_INVALID', `DATABASE_URL cannot be used: ${messageOf(cause)}`)
  }
}
