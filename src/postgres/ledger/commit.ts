import type { Batch, CommitTerms, DeadLetter } from '../../engine/ports/ledger.ts'
import { Pipeline } from '../pipeline.ts'
import { isRejection, mayBeRowFailure } from '../server-error.ts'
import { rowsFailed } from '../sink/row-failures.ts'
import { untraced, writeRows } from '../sink/write-rows.ts'
import type { Database } from '../sql.ts'
import { sendState } from './changelog.ts'
import { sendDeadLetters } from './dead-letters.ts'
import { sendOutput } from './outbox.ts'
import { sendFence } from './task-rows.ts'
import { transactionSettings } from './transaction-settings.ts'

/** The one transaction. COMMIT is sent only after every answer, the fence's among them, has been checked. */
export async function commit(
  database: Database,
  application: string,
  batches: Batch[],
  terms: CommitTerms,
): Promise<DeadLetter[]> {
  let isCommitting = false
  try {
    return await database.transaction(async (transaction) => {
      const pipeline = new Pipeline(transaction)
      pipeline.send({ text: transactionSettings(`${terms.lockMs}ms`, `${terms.statementMs}ms`) })
      sendFence(pipeline, application, batches)
      const rejected = await writeRows(pipeline, batches, terms)
      if (rejected.length > 0) terms.vet(rejected)
      sendState(pipeline, application, batches)
      sendOutput(pipeline, application, batches)
      sendDeadLetters(pipeline, application, batches.flatMap((batch) => batch.deadLetters).concat(rejected))
      await pipeline.drain()
      isCommitting = true
      return rejected
    })
  } catch (error) {
    // A deferred constraint is checked only now.
    if (isCommitting && isRejection(error)) throw untraced(error)
    throw isCommitting && mayBeRowFailure(error) ? rowsFailed(error, 'commit') : error
  }
}
