export interface SqlResult<Row> {
  rows: Row[]
  /** Rows that the statement changed. */
  count: number
}

/** Runs statements on Postgres or PGlite. */
export interface Sql {
  /**
   * Runs one statement. A `Buffer` parameter is sent in the binary format of the parameter's type, and
   * any other as text. In results, `bigint` columns are numbers and `bytea` columns are `Buffer`s.
   * An error from the server has its SQLSTATE in `code`.
   */
  query<Row>(
    text: string,
    parameters?: (string | number | boolean | Buffer | null)[],
  ): Promise<SqlResult<Row>>
}
