import { type Batch, type DeadLetter, RowRejected } from '../../engine/ports/ledger.ts'
import type { Pipeline, Statement } from '../pipeline.ts'
import { explain, isRejection, type ServerError } from '../server-error.ts'
import { inWriteOrder, sendCatalogCheck } from './sinks.ts'
import { sendInOrder, sendMerged } from './statements.ts'
import type { TableRows } from './table-buffer.ts'
import type { TableSink } from './table-sink.ts'
import { writeOneByOne } from './write-one-by-one.ts'

/** Sends the batches' rows, and gives a dead letter for each traced row that the server has rejected. */
export async function writeRows(pipeline: Pipeline, batches: Batch[]): Promise<DeadLetter[]> {
  const sinks = new Set(batches.flatMap((batch) => [...batch.rows.keys()] as TableSink[]))
  const hasDeadLetters = batches.some((batch) => batch.deadLetters.length > 0)
  const rejected: DeadLetter[] = []
  for (const sink of inWriteOrder([...sinks])) {
    const lists = batches.map((batch) => batch.rows.get(sink)).filter((rows) => rows?.count) as TableRows[]
    if (lists.length > 0) await writeTable(pipeline, sink, lists, rejected)
    // A dead letter may be for a value that the table has since been changed to take.
    if (lists.length > 0 || hasDeadLetters) sendCatalogCheck(pipeline, sink.table)
  }
  return rejected
}

/** The server's message may quote the row, so it stays out. */
export function untraced(error: ServerError): RowRejected {
  return new RowRejected('ROW_REJECTED', `Postgres rejected a row (SQLSTATE ${error.code})`)
}

async function writeTable(
  pipeline: Pipeline,
  sink: TableSink,
  lists: TableRows[],
  rejected: DeadLetter[],
): Promise<void> {
  const { name } = sink.table
  const isInsert = sink.key.length === 0
  const handlers = {
    explain: (error: unknown) => (isRejection(error) ? untraced(error) : explain(error, `write ${name}`)),
  }
  const send = (statement: Statement): void => pipeline.send(statement, handlers)
  const { merged, appended, careful } = Object.groupBy(lists, ({ isMerged, origins }) =>
    isMerged ? 'merged' : isInsert && origins.length === 0 ? 'appended' : 'careful',
  )
  const entriesOf = (rows: TableRows): Buffer => rows.entries
  if (merged) sendMerged(sink, merged.map(entriesOf), send)
  if (appended) sendInOrder(sink, Buffer.concat(appended.map(entriesOf)), send)
  for (const { entries, origins } of careful ?? []) {
    // Otherwise a deferred constraint would fail the COMMIT, where no row can be blamed.
    if (origins.length > 0) send({ text: 'set constraints all immediate' })
    await writeOneByOne(pipeline, sink, entries, (index, error) => {
      const origin = origins[index]
      if (origin === undefined) throw untraced(error)
      const reason = `${error.message}${error.detail ? `. ${error.detail}` : ''} (SQLSTATE ${error.code})`
      rejected.push({
        ...origin,
        step: `${isInsert ? 'insert' : 'upsert'} ${name}`,
        code: 'ROW_REJECTED',
        reason,
      })
    })
  }
}
