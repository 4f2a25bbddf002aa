import { EntryReader } from '../../state/entries.ts'
import { EntryTable } from '../../state/entry-table.ts'
import { Span } from '../../state/span.ts'
import { entryOf, type Row } from './row.ts'

export interface KeyGroups {
  /** The first row of each key, in key order. */
  firsts: Row[]
  /** By its first row, all rows of each key that has several. */
  repeated: Map<Row, Row[]>
}

export function groupByKey(rows: Row[]): KeyGroups {
  const indexes = new EntryTable()
  const index = new Span(Buffer.alloc(4))
  const rowAt = ({ view, start }: Span): Row => rows[view.getInt32(start)]!
  const repeated = new Map<Row, Row[]>()
  for (let i = 0; i < rows.length; i++) {
    const { key } = entryOf(rows[i]!)
    const at = indexes.find(key)
    if (at === 0) {
      index.view.setInt32(0, i)
      indexes.set(indexes.add(key, index), index)
      continue
    }
    const first = rowAt(indexes.valueAt(at))
    if (repeated.get(first)?.push(rows[i]!) === undefined) repeated.set(first, [first, rows[i]!])
  }
  const firsts: Row[] = []
  for (const reader = new EntryReader(indexes.drain()); reader.next(); ) firsts.push(rowAt(reader.value))
  return { firsts, repeated }
}
