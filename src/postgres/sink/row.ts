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

/** The bytes of its key, as text. */
export function keyOf(row: Row): string {
  const { bytes, start, end } = entryOf(row).key
  return bytes.toString('latin1', start, end)
}

export function rowsOf({ entries, origins, units, ids, reruns }: SinkRows): Row[] {
  const run = new Span(entries)
  const rows: Row[] = []
  for (let at = 0, i = 0; at < run.end; at = entry.read(run, at).value.end, i++) {
    rows.push({
      run,
      at,
      origin: origins[i],
      unit: units[i] ?? 0,
      once: ids[i],
      claim: undefined,
      rerun: reruns[i],
      outcome: undefined,
    })
  }
  return rows
}
