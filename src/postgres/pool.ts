import pLimit, { type LimitFunction } from 'p-limit'
import { MillraceError } from '../error.ts'
import { Connection, type PostgresSettings } from './connection.ts'
import type { Database, Parameter, SqlResult, Transaction } from './sql.ts'

export type { PostgresSettings }

/**
 * A fixed number of connections to Postgres. Nothing is left on one between transactions. `pg`'s own pool
 * would read certificates only once, and cannot cut a connection that is in use.
 */
export class Pool implements Database {
  readonly #settings: PostgresSettings
  readonly #free: LimitFunction
  readonly #open = new Set<Connection>()
  /** They take turns, so that `check` comes to each. */
  readonly #idle: Connection[] = []
  /** Those that wait for the answer to a statement outside a transaction. */
  readonly #asking = new Set<Connection>()
  #isClosed = false

  constructor(settings: PostgresSettings, connections: number) {
    this.#settings = settings
    this.#free = pLimit(connections)
  }

  /** How many are open. */
  get connections(): number {
    return this.#open
      .values()
      .filter(({ broken }) => !broken)
      .toArray().length
  }

  query<Row>(text: string, parameters?: Parameter[]): Promise<SqlResult<Row>> {
    return this.#use((connection) => {
      this.#asking.add(connection)
      return connection.query<Row>(text, parameters).finally(() => this.#asking.delete(connection))
    })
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
        if (!connection.broken) await connection.query('rollback').catch(() => {})
        throw error
      }
    })
  }

  /** On a server that has fallen silent, reads soon hold every connection. So this goes in behind one of them. */
  check(): Promise<void> {
    const [busy] = this.#idle.length === 0 ? this.#asking : []
    return busy?.check() ?? this.#use((connection) => connection.check())
  }

  cut(cause: MillraceError): void {
    for (const connection of this.#open) connection.cut(cause)
  }

  /** Connections that are in use close when their work is done. */
  async close(): Promise<void> {
    this.#isClosed = true
    await Promise.all(this.#idle.splice(0).map((connection) => this.#discard(connection)))
  }

  #use<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    return this.#free(async () => {
      const connection = await this.#take()
      try {
        return await work(connection)
      } finally {
        if (connection.broken || this.#isClosed) void this.#discard(connection)
        else this.#idle.push(connection)
      }
    })
  }

  async #take(): Promise<Connection> {
    if (this.#isClosed) throw new MillraceError('POSTGRES_CLOSED', 'the connections to Postgres are closed')
    for (let idle = this.#idle.shift(); idle !== undefined; idle = this.#idle.shift()) {
      if (!idle.broken) return idle
      void this.#discard(idle)
    }
    const connection = await Connection.open(this.#settings)
    this.#open.add(connection)
    return connection
  }

  async #discard(connection: Connection): Promise<void> {
    this.#open.delete(connection)
    if (!connection.broken) await connection.close()
  }
}
