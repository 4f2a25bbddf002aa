import type { FileOptions } from '../../../dsl/feeds/file-options.ts'
import type { Kind } from './cell.ts'
import type { Spelling } from './column.ts'
import { type DateOrder, ORDERS, ordersShown } from './date-cell.ts'
import { markShown } from './number-cell.ts'

/** One column's kind, and its distinct cells at the file's start. */
export interface Sampled {
  kind: Kind
  cells: string[]
}

/**
 * How a column spells numbers and dates: as the options say, or else as its own cells prove, or else as the
 * file's other columns do. `12,5` proves the decimal mark and `13/04/2026` the order.
 */
export function spellingsOf(columns: Sampled[], delimiter: string, options: FileOptions): Spelling[] {
  const marks = columns.map(({ kind, cells }) =>
    kind === 'number' || kind === 'integer'
      ? cells.flatMap((cell) => markShown(cell, kind === 'integer') ?? [])
      : [],
  )
  const orders = columns.map(({ kind, cells }) =>
    kind === 'date' || kind === 'date-time' || kind === 'moment'
      ? cells.map(ordersShown).filter((shown) => shown.length > 0)
      : [],
  )
  // Where commas part the cells, decimals have a point unless the file shows otherwise.
  const fileMark = only(marks.flat()) ?? (delimiter === ',' && !marks.flat().includes(',') ? '.' : undefined)
  const fileOrder = only(fitting(orders.flat()))
  return columns.map((_, i) => ({
    decimal: options.decimal ?? (marks[i]!.length > 0 ? only(marks[i]!) : fileMark),
    dateOrder: options.dateOrder ?? only(fitting(orders[i]!)) ?? fileOrder,
    timeZone: options.timeZone,
  }))
}

function fitting(shown: DateOrder[][]): DateOrder[] {
  return ORDERS.filter((order) => shown.every((orders) => orders.includes(order)))
}

function only<T>(values: T[]): T | undefined {
  return new Set(values).size === 1 ? values[0] : undefined
}
