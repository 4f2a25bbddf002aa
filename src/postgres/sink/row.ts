import type { DeadLetter } from '../../engine/ports/ledger.ts'
import type { SourceRecord } from '../../engine/ports/sink.ts'
import { Entry } from '../../state/entries.ts'
import { Span } from '../../state/span.ts'
import type { Claim } from './once-log.ts'
import { flagsOf, WRITES } from './row-bytes.ts'
import type { OnceId, SinkRows } from './sink-buffer.ts'

/** One buffered row, for the length of one commit. Its entry starts at `at` in `run`. */
export interface Row {
  run: Span
  at: number
  origin: SourceRecord | undefined
  unit: number
  once: OnceId | undefined
  claim: Claim | undefined
  rerun: Buffer | undefined
  /** Set where rows are written one by one. A duplicate has none. */
  outcome: 'written' | DeadLetter | undefined
}

const entry = new Entry()

/** Valid until the next call. */
export function entryOf({ run, at }: Row): Entry {
  return entry.read(run, at)
}

export function isDelete(row: Row): boolean {
  return !(flagsOf(entryOf(row).value) & WRITES)
}

/** In a table with versions, only a bare tombstone has none. */
export function hasVersion(row: Row): boolean {
  return entryOf(row).value.length > 1
}

/** The bytes of its key, as text. */
export function keyOf(row: Row): string {
  const { bytes, start, end } = entryOf(row).key
  return bytes.toString('latin1', start, end)
}

/** A row with nothing beside its entry. */
export function rowAt(run: Span, at: number): Row {
  return {
    run,
    at,
    origin: undefined,
    unit: 0,
    once: undefined,
    claim: undefined,
    rerun: undefined,
    outcome: undefined,
  }
}

/** All of them, with each key's in their order. */
export function rowsOf(rows: SinkRows): Row[] {
  return rows.sorted.length === 0 ? listedRows(rows) : rowsIn(rows.sorted).concat(listedRows(rows))
}

export function listedRows({ listed, origins, units, ids, reruns }: SinkRows): Row[] {
  const rows = rowsIn(listed)
  for (let i = 0; i < ids.length; i++) rows[i]!.once = ids[i]
  for (let i = 0; i < origins.length; i++) {
    const row = rows[i]!
    row.origin = origins[i]
    row.unit = units[i]!
    row.rerun = reruns[i]
  }
  return rows
}

function rowsIn(entries: Buffer): Row[] {
  const run = new Span(entries)
  const rows: Row[] = []
  for (let at = 0; at < run.end; at = entry.read(run, at).value.end) rows.push(rowAt(run, at))
  return rows
}
