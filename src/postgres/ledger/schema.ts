import { hash } from 'node:crypto'
import { MillraceError, Trouble } from '../../error.ts'
import { quoteText } from '../quote.ts'
import { explain, hasState } from '../server-error.ts'
import type { Database, Sql } from '../sql.ts'
import { MIGRATIONS } from './migrations.ts'

/** Ends with its transaction, so it works through a pooler. The number spells "millrace". */
export const LOCK_SCHEMA: string = 'select pg_advisory_xact_lock(7883951835720016741)'

/** SQL that has yet to run, with the statement that records it. */
export interface Change {
  title: string
  sql: string
  record: string
}

/** 0 where Millrace has never run. Throws if a later release has migrated the schema. */
export async function schemaVersion(sql: Sql): Promise<number> {
  const exists = "select from pg_catalog.pg_tables where schemaname = 'millrace' and tablename = 'migrations'"
  if ((await sql.query(exists)).rows.length === 0) return 0
  const { rows } = await sql.query<{ version: number }>(
    'select max(version) as version from millrace.migrations',
  )
  const { version } = rows[0]!
  if (version <= MIGRATIONS.length) return version
  const message = `the millrace schema has version ${version}, and this release knows only ${MIGRATIONS.length}. Upgrade Millrace`
  throw new MillraceError('SCHEMA_TOO_NEW', message)
}

/** For a command that needs Millrace's tables as this release has them, or as they have been since `oldest`. */
export async function requireCurrentSchema(sql: Sql, oldest: number = MIGRATIONS.length): Promise<void> {
  const version = await schemaVersion(sql)
  if (version >= oldest) return
  const found =
    version === 0 ? 'no millrace schema. Check DATABASE_URL, or run' : 'an older millrace schema. Run'
  throw new MillraceError('SCHEMA_MISSING', `this database has ${found} \`millrace migrate\` first`)
}

/** The migrations after `version`, then the setup texts whose digests are not among `done`. */
export function changesAfter(
  version: number,
  done: string[],
  application: string,
  setup: string[],
): Change[] {
  const migrations = MIGRATIONS.map((sql, index) => ({
    title: `migration ${index + 1} of the millrace schema`,
    sql,
    record: `insert into millrace.migrations (version) values (${index + 1})`,
  }))
  const setups = [...new Set(setup)].flatMap((sql, index) => {
    const digest = hash('sha256', sql)
    if (done.includes(digest)) return []
    const values = [application, digest, sql].map(quoteText).join(', ')
    const record = `insert into millrace.setups (application, digest, sql) values (${values})`
    return [{ title: `setup ${index + 1} of ${application}`, sql, record }]
  })
  return [...migrations.slice(version), ...setups]
}

export async function pendingChanges(sql: Sql, application: string, setup: string[]): Promise<Change[]> {
  const version = await schemaVersion(sql)
  const select = 'select digest from millrace.setups where application = $1'
  const done = version === 0 ? [] : (await sql.query<{ digest: string }>(select, [application])).rows
  return changesAfter(
    version,
    done.map(({ digest }) => digest),
    application,
    setup,
  )
}

/** Runs what is pending, each change in a transaction with its record. With nothing pending it needs no DDL rights. */
export async function migrate(database: Database, application: string, setup: string[]): Promise<Change[]> {
  const applied: Change[] = []
  while ((await pendingChanges(database, application, setup)).length > 0) {
    await database.transaction(async (transaction) => {
      await transaction.script(LOCK_SCHEMA)
      const [change] = await pendingChanges(transaction, application, setup)
      if (change === undefined) return
      await transaction.script(change.sql).catch((error) => Promise.reject(explainChange(error, change)))
      await transaction.script(change.record)
      applied.push(change)
    })
  }
  return applied
}

function explainChange(error: unknown, { title }: Change): unknown {
  if (!hasState(error, '42501')) return explain(error, `run ${title}`)
  const message = `cannot run ${title}: ${(error as Error).message}. Run \`millrace migrate\` once, as a role that may create tables`
  return new Trouble('GRANT_MISSING', message)
}
