import { findDisputes, waiveDisputes } from '../../postgres/ledger/accept-output.ts'
import type { ChangeOptions } from '../change-options.ts'
import { loadTopology } from '../load-topology.ts'
import type { PostgresOptions } from '../options.ts'
import { printChange } from '../print-change.ts'
import { withDatabase } from '../with-database.ts'

/** Records an operator's decision to publish what the outbox holds, though Kafka may have some of it. */
export async function acceptOutput(module: string, options: PostgresOptions & ChangeOptions): Promise<void> {
  const { id } = await loadTopology(module)
  await withDatabase(options, 'accept the output', async (database) => {
    const disputes = await (options.dryRun ? findDisputes : waiveDisputes)(database, id)
    const lines = disputes.map(
      ({ task, records }) =>
        `task ${task} goes on from Postgres, with ${records} records waiting. Kafka may get some output twice`,
    )
    if (lines.length === 0) lines.push(`nothing to accept: no task of ${id} has halted over its output`)
    else if (!options.dryRun) lines.push('accepted, and recorded in millrace.audit')
    await printChange(options, { accepted: disputes }, lines)
  })
}
