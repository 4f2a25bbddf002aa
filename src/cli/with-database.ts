import { Pool } from '../postgres/pool.ts'
import { explain } from '../postgres/server-error.ts'
import type { Database } from '../postgres/sql.ts'
import type { PostgresOptions } from './options.ts'
import { postgresSettings } from './settings.ts'

/** Runs a short command on one connection. `doing` completes "cannot ..." in its errors. */
export async function withDatabase(
  options: PostgresOptions,
  doing: string,
  work: (database: Database) => Promise<void>,
): Promise<void> {
  const database = new Pool(postgresSettings(options), 1)
  try {
    await work(database)
  } catch (error) {
    throw explain(error, doing)
  } finally {
    await database.close()
  }
}
