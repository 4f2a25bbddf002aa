import pLimit, { type LimitFunction } from 'p-limit'
import pg from 'pg'
import { parse, toClientConfig } from 'pg-connection-string'
import { MillraceError } from '../error.ts'
import { readSecret } from '../secret.ts'
import { connectionError } from './connection-error.ts'
import type { Database, Parameter, SqlResult, Transaction } from './sql.ts'

export interface PostgresSettings {
  url: string
  /** Holds the password, and is read for each connection. */
  passwordFile?: string | undefined
}

const CONNECT_MS = 10_000
/** Longer than any timeout on the server, so it only ends the wait on a link that has died in silence. */
const SILENCE_MS = 150_000

const types = new pg.TypeOverrides()
types.setTypeParser(pg.types.builtins.INT8, Number)

/** A fixed number of connections to Postgres. Nothing is left on one between transactions. */
export class Pool implements Database {
  readonly #pool: pg.Pool
  readonly #server: string
  readonly #free: LimitFunction

  constructor({ url, passwordFile }: PostgresSettings, connections: number) {
    const config = toClientConfig(parse(url))
    this.#server = `${config.host || 'localhost'}:${config.port ?? 5432}`
    // The pool's own timeout would also count the wait for a free connection.
    this.#free = pLimit(connections)
    this.#pool = new pg.Pool({
      application_name: 'millrace',
      ...config,
      ...(passwordFile && { password: () => readSecret({ file: passwordFile }) }),
      max: connections,
      idleTimeoutMillis: 0,
      connectionTimeoutMillis: CONNECT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_MS,
      pipeline: true,
      types,
    })
    // A broken connection also fails the next statement on it, and that is where it is handled.
    this.#pool.on('error', () => {})
    this.#pool.on('connect', (client) => client.on('error', () => {}))
  }

  query<Row>(text: string, parameters?: Parameter[]): Promise<SqlResult<Row>> {
    return this.#use((connection) => connection.query<Row>(text, parameters))
  }

  transaction<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    return this.#use(async (connection) => {
      // This is awaited, since a statement that ran after a failed BEGIN would commit by itself.
      await connection.query('begin isolation level read committed')
      try {
        const result = await work(connection)
        await connection.commit()
        return result
      } catch (error) {
        if (!connection.isBroken) await connection.query('rollback').catch(() => {})
        throw error
      }
    })
  }

  close(): Promise<void> {
    return this.#pool.end()
  }

  #use<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    return this.#free(async () => {
      const client = await this.#pool.connect().catch((error) => {
        throw connectionError(error, this.#server) ?? error
      })
      const connection = new Connection(client, this.#server)
      try {
        return await work(connection)
      } finally {
        client.release(connection.isBroken)
      }
    })
  }
}

class Connection implements Transaction {
  isBroken = false
  readonly #client: pg.PoolClient
  readonly #server: string

  constructor(client: pg.PoolClient, server: string) {
    this.#client = client
    this.#server = server
  }

  async query<Row>(text: string, values: Parameter[] = []): Promise<SqlResult<Row>> {
    const { rows, rowCount } = await this.#run({ text, values, query_timeout: SILENCE_MS })
    return { rows, count: rowCount ?? 0 }
  }

  async script(text: string): Promise<void> {
    await this.#run({ text })
  }

  async commit(): Promise<void> {
    const { command } = await this.#run({ text: 'commit', query_timeout: SILENCE_MS })
    if (command !== 'COMMIT')
      throw new MillraceError('POSTGRES_ERROR', 'Postgres rolled the transaction back')
  }

  async #run(query: pg.QueryConfig & { query_timeout?: number }): Promise<pg.QueryResult> {
    try {
      return await this.#client.query(query)
    } catch (error) {
      const lost = connectionError(error, this.#server)
      this.isBroken ||= lost !== undefined
      throw lost ?? error
    }
  }
}
