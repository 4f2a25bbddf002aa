import type { Batch, DeadLetter } from '../../engine/ports/ledger.ts'
import { Pipeline } from '../pipeline.ts'
import { isRejection } from '../server-error.ts'
import { inWriteOrder, sendCatalogCheck } from '../sink/sinks.ts'
import type { TableRow } from '../sink/table-row.ts'
import type { TableSink } from '../sink/table-sink.ts'
import { writeInOrder } from '../sink/write-in-order.ts'
import { untraced, writeMerged } from '../sink/write-merged.ts'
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

async function writeRows(pipeline: Pipeline, batches: Batch[]): Promise<DeadLetter[]> {
  const sinks = new Set(batches.flatMap((batch) => [...batch.rows.keys()] as TableSink[]))
  const hasDeadLetters = batches.some((batch) => batch.deadLetters.length > 0)
  let rejected: DeadLetter[] = []
  for (const sink of inWriteOrder([...sinks])) {
    const lists = batches
      .map((batch) => (batch.rows.get(sink) ?? []) as TableRow[])
      .filter((rows) => rows.length > 0)
    const { merged = [], inOrder = [] } = Object.groupBy(lists, ([first]) =>
      needsOrder(first!) ? 'inOrder' : 'merged',
    )
    writeMerged(pipeline, sink.table, joined(merged))
    rejected = rejected.concat(await writeInOrder(pipeline, sink.table, joined(inOrder)))
    // A dead letter may be for a value that the table has since been changed to take.
    if (lists.length > 0 || hasDeadLetters) sendCatalogCheck(pipeline, sink.table)
  }
  return rejected
}

/** This is the same for all of a batch's rows for one table. */
function needsOrder({ origin, shape }: TableRow): boolean {
  return origin !== undefined || (shape.keyCount > 0 && !shape.isKeyExact)
}

/** Many times faster than `flat` on long lists. */
function joined(lists: TableRow[][]): TableRow[] {
  return ([] as TableRow[]).concat(...lists)
}
