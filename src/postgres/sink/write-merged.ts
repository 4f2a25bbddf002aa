import { RowRejected } from '../../engine/ports/ledger.ts'
import type { Table } from '../catalog.ts'
import type { Cell } from '../column.ts'
import type { Pipeline } from '../pipeline.ts'
import { explain, isRejection, type ServerError } from '../server-error.ts'
import { statementsOf } from './statements.ts'
import type { TableRow } from './table-row.ts'

/** Sends rows in as few statements as there can be. If the server rejects one, the whole commit fails. */
export function writeMerged(pipeline: Pipeline, table: Table, rows: TableRow[]): void {
  if (rows.length === 0) return
  const handlers = {
    explain: (error: unknown) =>
      isRejection(error) ? untraced(error) : explain(error, `write ${table.name}`),
  }
  const lists = rows[0]!.shape.action === 'insert' ? [rows] : waves(rows.sort(byKey)).flatMap(byShape)
  for (const list of lists) for (const statement of statementsOf(list)) pipeline.send(statement, handlers)
}

/** The server's message may quote the row, so it stays out. */
export function untraced(error: ServerError): RowRejected {
  return new RowRejected('ROW_REJECTED', `Postgres rejected a row (SQLSTATE ${error.code})`)
}

/** Every worker locks rows in this order. It also walks the index in order, which saves a third of the time. */
function byKey(a: TableRow, b: TableRow): number {
  return compareCells(a.key, b.key)
}

function compareCells(a: Cell, b: Cell): number {
  if ((typeof a === 'string') !== (typeof b === 'string')) return typeof a === 'string' ? 1 : -1
  return a === b ? 0 : a! < b! ? -1 : 1
}

/** Deals sorted rows out so that no key is twice in a wave, and each key's rows keep their order. */
function waves(sorted: TableRow[]): TableRow[][] {
  const dealt: TableRow[][] = [[]]
  for (let start = 0, end = 0; start < sorted.length; start = end) {
    // A delete undoes whatever came before it.
    for (end = start + 1; end < sorted.length && sorted[end]!.key === sorted[start]!.key; end++) {
      if (sorted[end]!.shape.action === 'delete') start = end
    }
    for (let i = start; i < end; i++) {
      dealt[i - start] ??= []
      dealt[i - start]!.push(sorted[i]!)
    }
  }
  return dealt
}

function byShape(wave: TableRow[]): TableRow[][] {
  const { shape } = wave[0]!
  return wave.every((row) => row.shape === shape)
    ? [wave]
    : [...Map.groupBy(wave, (row) => row.shape).values()]
}
