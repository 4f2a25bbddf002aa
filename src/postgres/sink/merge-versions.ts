import { ByteWriter } from '../../state/byte-writer.ts'
import { Entry } from '../../state/entries.ts'
import { Span } from '../../state/span.ts'
import { ARRAY_HEADER_BYTES, writeArrayHeader } from '../columns/wire.ts'
import type { Commit } from './postgres-sink.ts'
import { entryOf, hasVersion, isDelete, type Row } from './row.ts'
import { covers, elementEnd } from './row-bytes.ts'
import { explainUntraced } from './row-failures.ts'
import type { TableSink } from './table-sink.ts'

/**
 * Cuts each key's rows down to those that can leave a trace, whatever version is stored. That is mostly one. Rows
 * with different columns are not joined, since the stored version may lie between theirs.
 */
export async function mergeVersions(commit: Commit, sink: TableSink, groups: Map<Row, Row[]>): Promise<void> {
  if (groups.size === 0) return
  const ranks = await rankVersions(commit, sink, [...groups.values()].flat().filter(hasVersion))
  let ranked = 0
  let stale = 0
  let merged = 0
  for (const [first, rows] of groups) {
    const kept: Row[] = []
    let highest = 0
    for (const row of rows) {
      // A delete comes after the write that has its version.
      const place = hasVersion(row) ? 2 * ranks[ranked++]! + Number(isDelete(row)) : undefined
      if (place !== undefined && place <= highest) {
        stale++
        continue
      }
      highest = place ?? highest
      for (; kept.length > 0 && supersedes(row, kept.at(-1)!); merged++) kept.pop()
      kept.push(row)
    }
    groups.set(first, kept)
  }
  commit.tally.add(sink.name, { stale, merged })
}

const other = new Entry()

/** A tombstone leaves behind the version of the row before it, so it needs that row to be written. */
function supersedes(later: Row, earlier: Row): boolean {
  if (!hasVersion(later) || !hasVersion(earlier)) return hasVersion(later) === hasVersion(earlier)
  if (isDelete(later) || isDelete(earlier)) return isDelete(later)
  return covers(entryOf(later).value, other.read(earlier.run, earlier.at).value)
}

/** The server ranks them from 1, so that every type and collation compares as its column does. */
async function rankVersions({ pipeline }: Commit, sink: TableSink, rows: Row[]): Promise<number[]> {
  const column = sink.version!
  const array = new ByteWriter(ARRAY_HEADER_BYTES + 12 * rows.length)
  array.length = writeArrayHeader(array.bytes, column.wire, rows.length)
  const element = new Span()
  for (const row of rows) {
    const { value } = entryOf(row)
    array.append(element.within(value, value.start + 1, elementEnd(value, value.start + 1)))
  }
  const text = `select json_agg(rank order by place) as ranks from (
    select place, dense_rank() over (order by ${column.comparable('version')}) as rank
    from unnest($1::${column.wire.name}[]) with ordinality as given(version, place)) as ranked`
  const [answer] = await pipeline.ask<{ ranks: number[] }>({ text, parameters: [array.finish()] }, (error) =>
    explainUntraced(error, `compare the versions of ${sink.table.name}`),
  )
  return answer!.ranks
}
