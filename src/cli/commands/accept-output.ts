import { findDisputes, waiveDisputes } from '../../postgres/ledger/accept-output.ts'
import { loadTopology } from '../load-topology.ts'
import type { PostgresOptions } from '../options.ts'
import { print } from '../output.ts'
import { withDatabase } from '../with-database.ts'

/** Records an operator's decision to publish what the outbox holds, though Kafka may have some of it. */
export async function acceptOutput(
  module: string,
  options: PostgresOptions & { dryRun: boolean },
): Promise<void> {
  const { id } = await loadTopology(module)
  await withDatabase(options, 'accept the output', async (database) => {
    const disputes = await (options.dryRun ? findDisputes : waiveDisputes)(database, id)
    if (disputes.length === 0) return print(`nothing to accept: no task of ${id} has halted over its output`)
    for (const { task, records } of disputes) {
      await print(
        `task ${task} goes on from Postgres, with ${records} records waiting. Kafka may get some output twice`,
      )
    }
    await print(options.dryRun ? 'dry run: nothing was changed' : 'accepted, and recorded in millrace.audit')
  })
}
