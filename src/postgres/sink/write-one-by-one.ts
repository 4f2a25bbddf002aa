import { EntryReader } from '../../state/entries.ts'
import type { Pipeline } from '../pipeline.ts'
import { explain, hasState, isRejection, mayBeRowFailure, type ServerError } from '../server-error.ts'
import { type RowFailures, rowsFailed } from './row-failures.ts'
import { sendInOrder } from './statements.ts'
import type { TableSink } from './table-sink.ts'

const FIRST_TRY_ROWS = 1024
/** One statement met the same key twice, in spellings that only the server knows to be equal. */
const SAME_KEY_TWICE = '21000'

/**
 * Writes unmerged rows with the effect of writing them one at a time, and reports each that the server rejects
 * by its index. It tries many at once, and narrows down on a failure. `failures` hears of other errors that may
 * be a row's. Without it, they are thrown.
 */
export async function writeOneByOne(
  pipeline: Pipeline,
  sink: TableSink,
  entries: Buffer,
  reject: (index: number, error: ServerError) => void,
  failures: RowFailures | undefined,
): Promise<void> {
  const starts = [0]
  for (const reader = new EntryReader(entries); reader.next(); ) starts.push(reader.value.end)
  const count = starts.length - 1
  await pipeline.drain()
  /** A row at fault lies before this index. */
  let suspectsEnd = 0
  for (let at = 0, size = FIRST_TRY_ROWS; at < count; ) {
    const isNarrowing = at < suspectsEnd
    const tried = isNarrowing ? Math.ceil((suspectsEnd - at) / 2) : Math.min(size, count - at)
    const rows = entries.subarray(starts[at], starts[at + tried])
    let error = await attempt(pipeline, sink, rows)
    if (error !== undefined && !isRejection(error) && !(tried > 1 && hasState(error, SAME_KEY_TWICE))) {
      if (failures === undefined) throw rowsFailed(error, `write ${sink.table.name}`)
      for (let left = tried > 1 ? 0 : failures.attemptsFor(at) - 1; error !== undefined && left > 0; left--) {
        error = await attempt(pipeline, sink, rows)
      }
    }
    if (!isNarrowing) size = error === undefined ? 2 * tried : Math.ceil(tried / 2)
    if (error === undefined) {
      failures?.succeeded()
      at += tried
    } else if (tried > 1) {
      suspectsEnd = at + tried
    } else {
      if (isRejection(error)) reject(at, error)
      else failures!.failed(at, error)
      suspectsEnd = ++at
    }
  }
}

async function attempt(
  pipeline: Pipeline,
  sink: TableSink,
  entries: Buffer,
): Promise<ServerError | undefined> {
  pipeline.send({ text: 'savepoint attempt' })
  sendInOrder(sink, entries, (statement) => pipeline.send(statement))
  pipeline.send({ text: 'release savepoint attempt' })
  try {
    await pipeline.drain()
    return undefined
  } catch (error) {
    if (!isRejection(error) && !mayBeRowFailure(error)) throw explain(error, `write ${sink.table.name}`)
    pipeline.send({ text: 'rollback to savepoint attempt' })
    pipeline.send({ text: 'release savepoint attempt' })
    return error as ServerError
  }
}
