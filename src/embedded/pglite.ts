import { type Transaction as LiteTransaction, PGlite, types } from '@electric-sql/pglite'
import type { Database, Parameter, SqlResult, Transaction } from '../postgres/sql.ts'

/** Postgres inside this process, in memory. */
export class EmbeddedDatabase implements Database {
  readonly #pglite: PGlite

  constructor(pglite: PGlite) {
    this.#pglite = pglite
  }

  static async open(): Promise<EmbeddedDatabase> {
    const pglite = await PGlite.create({
      parsers: { [types.BYTEA]: (hex) => Buffer.from(hex.slice(2), 'hex') },
    })
    await pglite.exec("set timezone = 'UTC'")
    // PGlite would turn each parameter into text by its type, and Millrace has encoded them already.
    for (const oid of Object.keys(pglite.serializers)) pglite.serializers[oid] = asParameter
    return new EmbeddedDatabase(pglite)
  }

  query<Row>(text: string, parameters?: Parameter[]): Promise<SqlResult<Row>> {
    return statementsOn(this.#pglite).query(text, parameters)
  }

  transaction<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    return this.#pglite.transaction((transaction) => work(statementsOn(transaction)))
  }

  close(): Promise<void> {
    return this.#pglite.close()
  }
}

function asParameter(value: Parameter): string {
  return Buffer.isBuffer(value) ? (value as unknown as string) : String(value)
}

function statementsOn(target: PGlite | LiteTransaction): Transaction {
  return {
    async query<Row>(text: string, parameters?: Parameter[]): Promise<SqlResult<Row>> {
      const { rows, affectedRows = 0 } = await target.query<Row>(text, parameters)
      return { rows, count: affectedRows }
    },
    async script(text: string): Promise<void> {
      await target.exec(text)
    },
  }
}
