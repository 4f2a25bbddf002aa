import type { Batch, CommitTerms, DeadLetter } from '../../engine/ports/ledger.ts'
import { Pipeline } from '../pipeline.ts'
import { isRejection, mayBeRowFailure } from '../server-error.ts'
import { rowsFailed, untraced } from '../sink/row-failures.ts'
import { writeRows } from '../sink/write-rows.ts'
import type { Database } from '../sql.ts'
import { Tally } from './accounts.ts'
import { sendState } from './changelog.ts'
import { sendDeadLetters } from './dead-letters.ts'
import { sendOutput } from './outbox.ts'
import { sendReplayed } from './replays.ts'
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
  let accounted: Promise<unknown> | undefined
  const tally = new Tally()
  try {
    const rejected = await database.transaction(async (transaction) => {
      const pipeline = new Pipeline(transaction)
      pipeline.send({ text: transactionSettings(`${terms.lockMs}ms`, `${terms.statementMs}ms`) })
      sendFence(pipeline, application, batches)
      for (const [topic, counts] of batches.flatMap((batch) => Object.entries(batch.counts)))
        tally.add(`source ${topic}`, counts)
      for (const [account, counts] of batches.flatMap((batch) => Object.entries(batch.stepCounts ?? {})))
        tally.add(account, counts)
      const rejected: DeadLetter[] = []
      await writeRows({ pipeline, application, terms, tally, rejected }, batches)
      if (rejected.length > 0) terms.vet(rejected)
      sendState(pipeline, application, batches)
      sendOutput(pipeline, application, batches)
      sendReplayed(pipeline, application, batches)
      sendDeadLetters(pipeline, application, batches.flatMap((batch) => batch.deadLetters).concat(rejected))
      await pipeline.drain()
      // Some counts are in those answers. This goes out with COMMIT, which rolls back if it has failed.
      const accounts = tally.statement(application, batches[0]!.row.task)
      if (accounts !== undefined) pipeline.send(accounts)
      accounted = pipeline.drain()
      accounted.catch(() => {})
      isCommitting = true
      return rejected
    })
    await accounted
    terms.accounted?.(tally.accounts)
    return rejected
  } catch (error) {
    await accounted
    // A deferred constraint is checked only now.
    if (isCommitting && isRejection(error)) throw untraced(error)
    throw isCommitting && mayBeRowFailure(error) ? rowsFailed(error, 'commit') : error
  }
}
