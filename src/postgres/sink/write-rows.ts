import type { Batch } from '../../engine/ports/ledger.ts'
import { explain } from '../server-error.ts'
import { versionLock } from './deleted-keys.ts'
import { claimIds, firstCopies, releaseUnspent } from './once-log.ts'
import type { Commit, PostgresSink } from './postgres-sink.ts'
import type { Row } from './row.ts'
import type { SinkRows } from './sink-buffer.ts'
import { sendCatalogCheck } from './sinks.ts'
import { TableSink } from './table-sink.ts'
import { sendSorted } from './table-writes.ts'
import { beginOneByOne, writeOneByOne } from './write-one-by-one.ts'
import { inWriteOrder, listOf, type Turn, turnsOf } from './write-order.ts'

/** Sends the batches' rows. The tally is complete once the pipeline has been drained. */
export async function writeRows(commit: Commit, batches: Batch[]): Promise<void> {
  const { pipeline, tally } = commit
  const sinks = inWriteOrder([
    ...new Set(batches.flatMap((batch) => [...batch.rows.keys()] as PostgresSink[])),
  ])
  const turns = turnsOf(batches, sinks)
  // A dead letter may be for a value that the table has since been changed to take.
  const hasDeadLetters = batches.some((batch) => batch.deadLetters.length > 0)
  const checked: TableSink[] = []
  for (const sink of sinks) {
    const buffered = batches.flatMap(({ rows }) => (rows.get(sink) as SinkRows | undefined) ?? [])
    for (const { emitted } of buffered) tally.add(sink.name, { emitted })
    if (!(sink instanceof TableSink)) continue
    const hasRows = buffered.some(({ count }) => count > 0)
    if (hasRows || hasDeadLetters) checked.push(sink)
    if (hasRows && sink.version !== undefined) {
      const deletes = buffered.some(({ deletes }) => deletes > 0)
      pipeline.send(versionLock(sink, deletes), { explain: (error) => explain(error, sink.doing) })
    }
    for (const { emitted, count } of buffered) tally.add(sink.name, { merged: emitted - count })
  }
  for (const turn of turns) await writeTurn(commit, turn)
  for (const { table, omitted } of checked) {
    omitted?.record(pipeline)
    sendCatalogCheck(pipeline, table)
  }
}

async function writeTurn(commit: Commit, turn: Turn): Promise<void> {
  const { sink } = turn[0]!
  const sorted: SinkRows[] = []
  const lists: { rows: Row[]; suspects: Batch['suspects'] }[] = []
  for (const share of turn) {
    if (!Array.isArray(share.rows) && isMostlySorted(share.rows)) sorted.push(share.rows)
    else lists.push({ ...share, rows: listOf(share) })
  }
  if (sorted.length > 0) {
    const later = await sendSorted(commit, sink as TableSink, sorted)
    if (later.length > 0) lists.unshift({ ...turn[0]!, rows: later })
  }
  if (lists.length === 0) return

  const claims = await claimIds(
    commit,
    lists.map(({ rows }) => rows),
  )
  const { atOnce = [], careful = [] } = Object.groupBy(
    lists.filter(({ rows }) => rows.length > 0),
    ({ rows }) => (sink.writesAtOnce && rows[0]!.origin === undefined ? 'atOnce' : 'careful'),
  )
  if (atOnce.length > 0) {
    const all = ([] as Row[]).concat(...atOnce.map(({ rows }) => rows))
    const due = claims.size > 0 ? firstCopies(all) : all
    for (const { claim } of due) if (claim !== undefined) claim.isSpent = true
    commit.tally.add(sink.name, { duplicate: all.length - due.length })
    await sink.writeAtOnce(commit, due)
    sink.rejectedKeys?.settled(commit, due, true)
  }
  if (careful.length > 0)
    await beginOneByOne(
      commit,
      sink,
      careful.some(({ rows }) => rows[0]!.origin),
    )
  for (const { rows, suspects } of careful) await writeOneByOne(commit, sink, rows, suspects)
  releaseUnspent(commit, claims)
}

/** A key that is listed too is written twice, where merging all rows first would write it once, but start later. */
function isMostlySorted({ sorted, listed }: SinkRows): boolean {
  return sorted.length > 8 * listed.length
}
