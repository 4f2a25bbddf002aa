import type { Statement } from '../pipeline.ts'
import { heapBytes, type TableRow } from './table-row.ts'

const MAX_ROWS = 5000
const MAX_BYTES = 4 * 1024 * 1024

/**
 * Statements that write the rows in their order. One ends where the shape changes, and with `keysRepeat` also
 * before a key that it already has. Each is encoded when it is asked for, so the server can start on the first.
 */
export function* statementsOf(rows: TableRow[], keysRepeat = false): Generator<Statement> {
  for (let at = 0; at < rows.length; ) {
    const { shape } = rows[at]!
    const keys = keysRepeat && shape.keyCount > 0 ? new Set<unknown>() : undefined
    const cells = []
    for (let bytes = 0; at < rows.length && cells.length < MAX_ROWS && bytes < MAX_BYTES; at++) {
      const row = rows[at]!
      if (row.shape !== shape || keys?.has(row.key)) break
      keys?.add(row.key)
      cells.push(row.cells)
      bytes += heapBytes(row)
    }
    yield shape.statement(cells)
  }
}
