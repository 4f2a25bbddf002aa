import type { Pipeline } from '../pipeline.ts'
import type { Fault } from './postgres-sink.ts'
import { isDelete, type Row } from './row.ts'
import { arrayParameters, compare, givenRows, matchesKey } from './statement-text.ts'
import { sendInOrder } from './statements.ts'
import type { TableSink } from './table-sink.ts'

/** Finds the replayed rows that are stale, and yet may have a value that the newer versions have left out. */
export async function findOvertaken(
  pipeline: Pipeline,
  sink: TableSink,
  rows: Row[],
): Promise<Map<Row, Fault>> {
  const faults = new Map<Row, Fault>()
  const { table, omitted } = sink
  if (omitted === undefined) return faults
  const replayed = rows.filter((row) => row.origin?.replayOf !== undefined && !isDelete(row))
  if (replayed.length === 0) return faults
  let sent = 0
  sendInOrder(sink, replayed, ({ sql: { columns }, arrays, rows: count }) => {
    const first = sent
    sent += count
    const text = `select place, to_json(${omitted.differing(columns)}) as names
      from (select row_number() over () as place, * from ${givenRows(arrayParameters(columns))} as rows) as given
      join ${table.name} as stored on ${matchesKey(sink)} where ${compare(sink, '>')}`
    const check = (found: { place: number; names: string[] }[]): void => {
      for (const { place, names } of found)
        if (names.length > 0) faults.set(replayed[first + place - 1]!, inDoubt(table.name, names))
    }
    pipeline.send({ text, parameters: arrays }, { check })
  })
  await pipeline.drain()
  return faults
}

function inDoubt(table: string, names: string[]): Fault {
  return {
    code: 'COLUMNS_IN_DOUBT',
    reason:
      `${table} has a newer version of this row, which may have left out ${names.join(', ')}, where this one has ` +
      'another value. Send the whole row again or mend the table, and then discard this',
  }
}
