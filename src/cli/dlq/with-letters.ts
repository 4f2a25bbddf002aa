import type { Topology } from '../../dsl/graph.ts'
import { MillraceError } from '../../error.ts'
import { filterOf, type LetterFilter } from '../../postgres/ledger/letter-filter.ts'
import { requireCurrentSchema } from '../../postgres/ledger/schema.ts'
import type { Database } from '../../postgres/sql.ts'
import { loadTopology } from '../load-topology.ts'
import type { PostgresOptions } from '../options.ts'
import { withDatabase } from '../with-database.ts'

export type LetterOptions = PostgresOptions & LetterFilter & { json: boolean }
export type ChangeOptions = LetterOptions & { all: boolean; dryRun: boolean }

/** Runs a command that changes dead letters, once it is sure which are meant. */
export async function changeLetters(
  module: string,
  options: ChangeOptions,
  verb: string,
  work: (database: Database, topology: Topology) => Promise<void>,
): Promise<void> {
  if (!options.all && Object.keys(filterOf(options)).length === 0) {
    throw new MillraceError(
      'SETTING_INVALID',
      `say which dead letters to ${verb}: give --id, another filter, or --all`,
    )
  }
  const topology = await loadTopology(module)
  await withDatabase(options, `${verb} dead letters`, async (database) => {
    await requireCurrentSchema(database)
    await work(database, topology)
  })
}

export function lettersText(count: number): string {
  return `${count} dead letter${count === 1 ? '' : 's'}`
}
