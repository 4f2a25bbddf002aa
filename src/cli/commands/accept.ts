import { join } from 'node:path'
import { measureTopic } from '../../engine/deployment.ts'
import { KafkaLog } from '../../kafka/log.ts'
import { acceptInputChanges, findInputChanges } from '../../postgres/ledger/accept.ts'
import { firstSpooledIn } from '../../spool/survey.ts'
import { loadTopology } from '../load-topology.ts'
import { createLogger } from '../logger.ts'
import type { GroupOptions, KafkaOptions, PostgresOptions } from '../options.ts'
import { print } from '../output.ts'
import { kafkaSettings } from '../settings.ts'
import { withDatabase } from '../with-database.ts'

type AcceptOptions = KafkaOptions &
  PostgresOptions &
  Pick<GroupOptions, 'stateDir'> & { topic: string; dryRun: boolean }

/** Records an operator's decision to go on from what a topic holds now. Halted tasks then resume by themselves. */
export async function accept(module: string, options: AcceptOptions): Promise<void> {
  const { id } = await loadTopology(module)
  const { topic, dryRun } = options
  const firstSpooled = await firstSpooledIn(join(options.stateDir, id), topic)
  const log = new KafkaLog(kafkaSettings(options, id), await createLogger('warn', id))
  await withDatabase(options, `accept the changes to ${topic}`, async (database) => {
    const changes = await findInputChanges(database, id, topic, () => measureTopic(log, topic), firstSpooled)
    for (const line of changes.spooled) await print(line)
    if (changes.summary.length === 0) {
      return print(
        changes.spooled.length > 0
          ? 'nothing was changed'
          : `nothing to accept: ${topic} is as ${id} knows it`,
      )
    }
    for (const line of changes.summary) await print(line)
    if (!dryRun) await acceptInputChanges(database, id, changes)
    await print(dryRun ? 'dry run: nothing was changed' : 'accepted, and recorded in millrace.audit')
  }).finally(() => log.close())
}
