import type { DeadLetter } from '../../engine/ports/ledger.ts'
import type { Table } from '../catalog.ts'
import type { Pipeline } from '../pipeline.ts'
import { explain, hasState, isRejection, type ServerError } from '../server-error.ts'
import { statementsOf } from './statements.ts'
import type { TableRow } from './table-row.ts'
import { untraced } from './write-merged.ts'

const FIRST_TRY_ROWS = 1024
/** One statement met the same key twice, in spellings that only the server knows to be equal. */
const SAME_KEY_TWICE = '21000'

/**
 * Writes rows with the effect of writing them one at a time, and gives a dead letter for each that the server
 * rejects. It tries many at once, and narrows down on a failure.
 */
export async function writeInOrder(
  pipeline: Pipeline,
  table: Table,
  rows: TableRow[],
): Promise<DeadLetter[]> {
  const rejected: DeadLetter[] = []
  if (rows.length === 0) return rejected
  // Otherwise a deferred constraint would fail the COMMIT, where no row can be blamed.
  if (rows.some((row) => row.origin)) pipeline.send({ text: 'set constraints all immediate' })
  await pipeline.drain()
  /** The row at fault lies before this index. */
  let suspectsEnd = 0
  for (let at = 0, size = FIRST_TRY_ROWS; at < rows.length; ) {
    const tried = rows.slice(at, at + (at < suspectsEnd ? Math.ceil((suspectsEnd - at) / 2) : size))
    const error = await attempt(pipeline, table, tried)
    if (error === undefined) {
      if (at >= suspectsEnd) size *= 2
      at += tried.length
    } else if (tried.length > 1) {
      if (at >= suspectsEnd) size = Math.ceil(tried.length / 2)
      suspectsEnd = at + tried.length
    } else {
      rejected.push(deadLetter(table, tried[0]!, error))
      suspectsEnd = ++at
    }
  }
  return rejected
}

async function attempt(pipeline: Pipeline, table: Table, rows: TableRow[]): Promise<ServerError | undefined> {
  pipeline.send({ text: 'savepoint attempt' })
  for (const statement of statementsOf(rows, true)) pipeline.send(statement)
  pipeline.send({ text: 'release savepoint attempt' })
  try {
    await pipeline.drain()
    return undefined
  } catch (error) {
    const mayBeARow = isRejection(error) || (rows.length > 1 && hasState(error, SAME_KEY_TWICE))
    if (!mayBeARow) throw explain(error, `write ${table.name}`)
    pipeline.send({ text: 'rollback to savepoint attempt' })
    pipeline.send({ text: 'release savepoint attempt' })
    return error as ServerError
  }
}

function deadLetter(table: Table, { origin, shape }: TableRow, error: ServerError): DeadLetter {
  if (origin === undefined) throw untraced(error)
  const reason = `${error.message}${error.detail ? `. ${error.detail}` : ''} (SQLSTATE ${error.code})`
  return { ...origin, step: `${shape.action} ${table.name}`, code: 'ROW_REJECTED', reason }
}
