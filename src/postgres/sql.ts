import type { MillraceError } from '../error.ts'

export interface SqlResult<Row> {
  rows: Row[]
  /** Rows that the statement changed. */
  count: number
}

export type Parameter = string | number | boolean | Buffer | null

/** Runs statements on Postgres or PGlite. */
export interface Sql {
  /**
   * Runs one statement. A `Buffer` parameter is sent in the binary format of the parameter's type, and
   * any other as text. In results, `bigint` columns are numbers up to 2^53, and `bytea` columns are `Buffer`s.
   * An error from the server has its SQLSTATE in `code`.
   */
  query<Row>(text: string, parameters?: Parameter[]): Promise<SqlResult<Row>>
}

/** Statements may be sent before earlier ones have answered. They run in order. */
export interface Transaction extends Sql {
  /** `keepsPlan` is for a statement that comes again and again, and whose best plan does not depend on the data. */
  query<Row>(text: string, parameters?: Parameter[], keepsPlan?: boolean): Promise<SqlResult<Row>>
  /** Runs several statements that have no parameters, for as long as they take. */
  script(text: string): Promise<void>
  /** Runs a COPY FROM STDIN, while no other statement is under way. An embedded database has none. */
  copy?(text: string, chunks: Iterable<Buffer>): Promise<void>
}

/** Trouble with the connection itself is a `MillraceError`, and `Unreachable` if waiting may mend it. */
export interface Database extends Sql {
  /** Commits once `work` has resolved, and rolls back if it throws. */
  transaction<T>(work: (transaction: Transaction) => Promise<T>): Promise<T>
  /** Throws unless the server answers soon and takes writes. An embedded database has no need of it. */
  check?(): Promise<void>
  /** Cuts the connections that are open now, and fails their statements with `cause`. */
  cut?(cause: MillraceError): void
  close(): Promise<void>
}
