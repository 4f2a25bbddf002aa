import { MillraceError } from '../../error.ts'
import { printState } from '../../queries/print-state.ts'
import { StateQueries } from '../../queries/state-queries.ts'
import { parseQuery, queryByText, type TextQuery } from '../../queries/text-query.ts'
import type { JsonOption } from '../change-options.ts'
import { loadTopology } from '../load-topology.ts'
import type { PostgresOptions } from '../options.ts'
import { print } from '../output.ts'
import { withDatabase } from '../with-database.ts'
import { entryLine } from './entry-line.ts'

type StateOptions = PostgresOptions & JsonOption & TextQuery

export function showState(module: string, options: StateOptions): Promise<void> {
  return withQueries(module, options, async (queries) => {
    const { entries, hasMore } = await queryByText(queries, options)
    for (const entry of entries) await print(options.json ? printState(entry) : entryLine(entry))
    if (hasMore) console.error('there are more: raise --limit, or use `millrace state export`')
    if (entries.length === 0 && options.key !== undefined)
      throw new MillraceError('KEY_NOT_FOUND', `store ${options.store} has nothing for that key`)
  })
}

export function exportState(module: string, options: StateOptions): Promise<void> {
  return withQueries(module, options, async (queries) => {
    for await (const entry of queries.entries(parseQuery(queries, options)[0]!))
      await print(printState(entry))
  })
}

async function withQueries(
  module: string,
  options: StateOptions,
  work: (queries: StateQueries) => Promise<void>,
): Promise<void> {
  const topology = await loadTopology(module)
  await withDatabase(options, 'read state', (database) => work(new StateQueries(topology, database)))
}
