import type { Batch, DeadLetter } from '../../engine/ports/ledger.ts'
import { Pipeline } from '../pipeline.ts'
import { isRejection } from '../server-error.ts'
import { untraced, writeRows } from '../sink/write-rows.ts'
import type { Database } from '../sql.ts'
import { sendState } from './changelog.ts'
import { sendDeadLetters } from './dead-letters.ts'
import { sendFence } from './task-rows.ts'
import { transactionSettings } from './transaction-settings.ts'

const SETTINGS = { text: transactionSettings('10s') }

/** The one transaction. COMMIT is sent only after every answer, the fence's among them, has been checked. */
export async function commit(
  database: Database,
  application: string,
  batches: Batch[],
): Promise<DeadLetter[]> {
  let isCommitting = false
  try {
    return await database.transaction(async (transaction) => {
      const pipeline = new Pipeline(transaction)
      pipeline.send(SETTINGS)
      sendFence(pipeline, application, batches)
      const rejected = await writeRows(pipeline, batches)
      sendState(pipeline, application, batches)
      sendDeadLetters(pipeline, application, batches.flatMap((batch) => batch.deadLetters).concat(rejected))
      await pipeline.drain()
      isCommitting = true
      return rejected
    })
  } catch (error) {
    // A deferred constraint is checked only now.
    throw isCommitting && isRejection(error) ? untraced(error) : error
  }
}
