import { type Batch, type CommitTerms, type DeadLetter, RowRejected } from '../../engine/ports/ledger.ts'
import type { Pipeline, Statement } from '../pipeline.ts'
import { explain, isRejection, mayBeRowFailure, type ServerError } from '../server-error.ts'
import { RowFailures, rowsFailed } from './row-failures.ts'
import { inWriteOrder, sendCatalogCheck } from './sinks.ts'
import { sendInOrder, sendMerged } from './statements.ts'
import type { TableRows } from './table-buffer.ts'
import type { TableSink } from './table-sink.ts'
import { writeOneByOne } from './write-one-by-one.ts'

/** Each rejected row costs round trips, so a flood of them is looked for this often. */
const VET_EVERY = 500

type Terms = Pick<CommitTerms, 'recordAttempts' | 'vet'>
type TaskRows = TableRows & Pick<Batch, 'suspects'>

/** Sends the batches' rows, and gives a dead letter for each traced row that the server has rejected. */
export async function writeRows(pipeline: Pipeline, batches: Batch[], terms: Terms): Promise<DeadLetter[]> {
  const sinks = new Set(batches.flatMap((batch) => [...batch.rows.keys()] as TableSink[]))
  const hasDeadLetters = batches.some((batch) => batch.deadLetters.length > 0)
  const rejected: DeadLetter[] = []
  for (const sink of inWriteOrder([...sinks])) {
    const lists = batches
      .map(({ rows, suspects }) => ({ ...rows.get(sink), suspects }))
      .filter(({ count }) => count) as TaskRows[]
    if (lists.length > 0) await writeTable(pipeline, sink, lists, terms, rejected)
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
  lists: TaskRows[],
  terms: Terms,
  rejected: DeadLetter[],
): Promise<void> {
  const { name } = sink.table
  const isInsert = sink.key.length === 0
  const handlers = {
    explain: (error: unknown) => {
      if (isRejection(error)) return untraced(error)
      return mayBeRowFailure(error) ? rowsFailed(error, `write ${name}`) : explain(error, `write ${name}`)
    },
  }
  const send = (statement: Statement): void => pipeline.send(statement, handlers)
  const { merged, appended, careful } = Object.groupBy(lists, ({ isMerged, origins }) =>
    isMerged ? 'merged' : isInsert && origins.length === 0 ? 'appended' : 'careful',
  )
  const entriesOf = (rows: TableRows): Buffer => rows.entries
  if (merged) sendMerged(sink, merged.map(entriesOf), send)
  if (appended) sendInOrder(sink, Buffer.concat(appended.map(entriesOf)), send)
  for (const { entries, origins, suspects } of careful ?? []) {
    const blame = (index: number, error: ServerError, code = 'ROW_REJECTED'): void => {
      const origin = origins[index]
      if (origin === undefined) throw untraced(error)
      const reason = `${error.message}${error.detail ? `. ${error.detail}` : ''} (SQLSTATE ${error.code})`
      rejected.push({ ...origin, step: `${isInsert ? 'insert' : 'upsert'} ${name}`, code, reason })
      if (rejected.length % VET_EVERY === 0) terms.vet(rejected)
    }
    const isTraced = origins.length > 0
    // Otherwise a deferred constraint would fail the COMMIT, where no row can be blamed.
    if (isTraced) send({ text: 'set constraints all immediate' })
    const failures = isTraced ? new RowFailures(name, origins, suspects, terms.recordAttempts) : undefined
    await writeOneByOne(pipeline, sink, entries, blame, failures)
    for (const { index, error } of failures?.condemned() ?? []) blame(index, error, 'ROW_FAILED')
  }
}
