import { invalidTopology, requireOptions } from '../argument.ts'
import { type Duration, durationMs } from '../duration.ts'
import type { Node, Untyped } from '../graph.ts'
import type { Place } from '../place.ts'
import { timerStore } from '../stored.ts'
import { movedTo, placersOf, verifyPlacement } from './copartition.ts'
import { type Join, type JoinCall, type PartitionOptions, titleOf } from './join.ts'
import { historyOf, type Lookup, lookupOf } from './lookup.ts'

/** How a stream is joined with a table. */
export interface TableJoinOptions extends PartitionOptions {
  /** Holds each record back for this long in event time, for rows that arrive late. The table needs a `history`. */
  grace?: Duration
}

/** Port 0 takes the stream. Port 1 only brings the table into the same task. */
export interface LookupJoinStep extends Join {
  kind: 'lookupJoin'
  table: Lookup
  /** Picks the table's key, which is otherwise the record's. */
  on: Untyped | undefined
}

/** Holds records back, and hands them on in order of time. */
export interface DelayStep extends Node {
  kind: 'delay'
  name: string
  delayMs: number
}

export function joinTable(from: Place, table: Place, join: JoinCall, options: TableJoinOptions): Place {
  requireOptions(options, ['grace', 'verifyPartitions'], `${titleOf(join)}, of a stream with a table,`)
  const lookup = lookupOf(table, join)
  const moved = movedTo(table.traits.keys, from, join)
  // Such a table may lag behind the stream by any amount, which no merge by time can see.
  for (const placer of placersOf(table)) if ('kind' in placer) placer.loadsFirst = true
  verifyPlacement(join, placersOf(moved, table), options)
  const stream = options.grace === undefined ? moved : delayed(moved, join, options.grace, historyOf(lookup))
  return addLookupJoin(stream, table, { ...join, kind: 'lookupJoin', table: lookup, on: undefined, next: [] })
}

export function addLookupJoin(stream: Place, table: Place, step: LookupJoinStep): Place {
  stream.into(step, 0)
  table.into(step, 1)
  return stream.at(step.next, { nullable: false })
}

function delayed(stream: Place, { name }: JoinCall, grace: Duration, historyMs: number): Place {
  const delayMs = durationMs(grace, `the grace of ${name}`)
  const total = stream.traits.delayMs + delayMs
  if (historyMs === Infinity || historyMs <= total) {
    throw invalidTopology(`${name} holds records back for ${total} ms, so its table needs a longer history`)
  }
  const stores = [timerStore(name), { name: `${name}:tickets`, kind: 'tickets', keyFormat: 'none' }]
  const time = { waits: true, spanMs: delayMs }
  return stream.add({ kind: 'delay', name, delayMs, stores, time, next: [] }, { delayMs: total })
}
