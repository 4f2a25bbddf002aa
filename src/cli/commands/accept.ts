import { join } from 'node:path'
import { measureTopic } from '../../engine/deployment.ts'
import { KafkaLog } from '../../kafka/log.ts'
import { acceptInputChanges, findInputChanges } from '../../postgres/ledger/accept.ts'
import { firstSpooledIn } from '../../spool/survey.ts'
import type { ChangeOptions } from '../change-options.ts'
import { loadTopology } from '../load-topology.ts'
import { createLogger } from '../logger.ts'
import type { GroupOptions, KafkaOptions, PostgresOptions } from '../options.ts'
import { printChange } from '../print-change.ts'
import { kafkaSettings } from '../settings.ts'
import { withDatabase } from '../with-database.ts'

type AcceptOptions = KafkaOptions &
  PostgresOptions &
  Pick<GroupOptions, 'stateDir'> &
  ChangeOptions & { topic: string }

/** Records an operator's decision to go on from what a topic holds now. Halted tasks then resume by themselves. */
export async function accept(module: string, options: AcceptOptions): Promise<void> {
  const { id } = await loadTopology(module)
  const { topic, dryRun } = options
  const firstSpooled = await firstSpooledIn(join(options.stateDir, id), topic)
  const log = new KafkaLog(kafkaSettings(options, id), await createLogger('warn', id))
  await withDatabase(options, `accept the changes to ${topic}`, async (database) => {
    const changes = await findInputChanges(database, id, topic, () => measureTopic(log, topic), firstSpooled)
    const { summary, spooled } = changes
    const lines = [...spooled, ...summary]
    if (lines.length === 0) lines.push(`nothing to accept: ${topic} is as ${id} knows it`)
    else if (!dryRun && summary.length === 0) lines.push('nothing was changed')
    else if (!dryRun) {
      await acceptInputChanges(database, id, changes)
      lines.push('accepted, and recorded in millrace.audit')
    }
    await printChange(options, { topic, accepted: summary, spooled }, lines)
  }).finally(() => log.close())
}
