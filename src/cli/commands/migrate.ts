import { audit } from '../../postgres/ledger/audit.ts'
import {
  type Change,
  changesAfter,
  LOCK_SCHEMA,
  migrate,
  pendingChanges,
} from '../../postgres/ledger/schema.ts'
import type { ChangeOptions } from '../change-options.ts'
import { loadTopology } from '../load-topology.ts'
import type { PostgresOptions } from '../options.ts'
import { print } from '../output.ts'
import { printChange } from '../print-change.ts'
import { withDatabase } from '../with-database.ts'

/** With `--print` and no database to look at, it prints all that an empty one needs. */
export async function migrateSchema(
  module: string,
  options: PostgresOptions & ChangeOptions & { print: boolean },
): Promise<void> {
  const { id, setup } = await loadTopology(module)
  if (options.print && options.databaseUrl === undefined) return printChanges(changesAfter(0, [], id, setup))
  await withDatabase(options, 'migrate', async (database) => {
    if (options.print) return printChanges(await pendingChanges(database, id, setup))
    const { dryRun } = options
    const changes = (await (dryRun ? pendingChanges : migrate)(database, id, setup)).map(({ title }) => title)
    if (!dryRun && changes.length > 0) await audit(database, id, 'migrate', { changes })
    const lines = changes.map((title) => `${dryRun ? 'would run' : 'ran'} ${title}`)
    if (!dryRun || changes.length === 0) lines.push(`the database is up to date for ${id}`)
    await printChange(options, { changes }, lines)
  })
}

async function printChanges(changes: Change[]): Promise<void> {
  if (changes.length === 0) await print('-- The database is up to date.')
  for (const { title, sql, record } of changes) {
    // The text may end in a comment, so its semicolon has a line of its own.
    await print(`-- ${title}\nbegin;\n${LOCK_SCHEMA};\n${sql.trim()}\n;\n${record};\ncommit;\n`)
  }
}
