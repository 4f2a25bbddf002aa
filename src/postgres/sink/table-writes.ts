import { ENTRY_HEADER_BYTES, Entry } from '../../state/entries.ts'
import { free } from '../../state/free.ts'
import { type Combine, MergedRuns } from '../../state/merge-entries.ts'
import { Span } from '../../state/span.ts'
import type { Handlers, Pipeline } from '../pipeline.ts'
import { copyRows, MAX_COPY_ROWS } from './copy-rows.ts'
import { groupByKey } from './group-by-key.ts'
import { mergeVersions } from './merge-versions.ts'
import { findOvertaken } from './overtaken-rows.ts'
import type { Attempt, Commit, Fault } from './postgres-sink.ts'
import { entryOf, listedRows, type Row, rowAt } from './row.ts'
import { mergeRows } from './row-bytes.ts'
import { explainUntraced } from './row-failures.ts'
import { MAX_SIFTED_ROWS, MIN_SIFTED_ROWS, sendSifted } from './sift.ts'
import type { SinkRows } from './sink-buffer.ts'
import type { RowsStatement, Send } from './statement-builder.ts'
import { arrayParameters, givenRows } from './statement-text.ts'
import { SortedStatements, sendInOrder } from './statements.ts'
import type { TableSink } from './table-sink.ts'

/** So many full statements keep the server busy. Each that waits is in memory twice: as arrays, and in `pg`'s copy. */
const STATEMENTS_AHEAD = 4

/**
 * Writes the rows that several tasks have sorted, while the server works on the first. Gives the versioned rows that
 * are left, since their keys had a row already.
 */
export async function sendSorted(commit: Commit, sink: TableSink, buffered: SinkRows[]): Promise<Row[]> {
  const { pipeline } = commit
  const runs = buffered.map(({ sorted }) => sorted)
  const statements = new SortedStatements(sink, untracedSender(commit, sink))
  const left: Row[] = []
  const merged = new MergedRuns(runs, sink.version === undefined ? mergeRows : setAside(left))
  const limit = pipeline.length + STATEMENTS_AHEAD
  while (merged.next()) {
    statements.add(merged.key, merged.value)
    while (pipeline.length > limit) await pipeline.shift()
  }
  statements.finish()
  sink.rejectedKeys?.wroteRuns(commit, runs)
  const later = left.concat(...buffered.map(listedRows))
  const count = buffered.reduce((sum, rows) => sum + rows.count, 0)
  commit.tally.add(sink.name, { written: statements.count, merged: count - statements.count - later.length })
  return later
}

/** Keeps a key's first row, and leaves the others for later. */
function setAside(left: Row[]): Combine {
  return (first, later, key) => {
    const run = new Span().within(later, 0, later.bytes.length)
    left.push(rowAt(run, later.start - key.length - ENTRY_HEADER_BYTES))
    return first
  }
}

export function writeAtOnce(commit: Commit, sink: TableSink, rows: Row[]): Promise<void> {
  return sink.isInsert ? append(commit, sink, rows) : upsert(commit, sink, rows)
}

export async function attemptRows({ pipeline }: Commit, sink: TableSink, all: Row[]): Promise<Attempt> {
  const attempt = { stale: 0, faults: await findOvertaken(pipeline, sink, all) }
  const rows = attempt.faults.size === 0 ? all : all.filter((row) => !attempt.faults.has(row))
  const isTraced = all[0]!.origin !== undefined
  let sent = 0
  const send: Send = (statement) => {
    const first = sent
    sent += statement.rows
    const hear = (changed: number, faults: [number, Fault][] = []): void => {
      attempt.stale += statement.rows - faults.length - changed
      for (const [index, fault] of faults) attempt.faults.set(rows[first + index]!, fault)
    }
    if (isTraced && statement.rows >= MIN_SIFTED_ROWS) sendSifted(pipeline, sink.table, statement, hear)
    else sendRows(pipeline, statement, hear)
  }
  sendInOrder(sink, rows, send, MAX_SIFTED_ROWS)
  await pipeline.drain()
  return attempt
}

async function append(commit: Commit, sink: TableSink, rows: Row[]): Promise<void> {
  for (let at = 0; at < rows.length; at += MAX_COPY_ROWS) {
    const some = rows.slice(at, at + MAX_COPY_ROWS)
    const isCopied = await copyRows(commit.pipeline, sink, some).catch((error) =>
      Promise.reject(explainUntraced(error, sink.doing)),
    )
    if (!isCopied) sendInOrder(sink, some, untracedSender(commit, sink))
  }
  commit.tally.add(sink.name, { written: rows.length })
}

/** Writes the first row of every key, then the second of those that still have one, and so on. */
async function upsert(commit: Commit, sink: TableSink, rows: Row[]): Promise<void> {
  const { firsts, repeated } = groupByKey(rows)
  if (sink.version !== undefined) await mergeVersions(commit, sink, repeated)
  const sorted = new SortedStatements(sink, untracedSender(commit, sink))
  const add = (row: Row): void => {
    const { key, value } = entryOf(row)
    sorted.add(key, value)
  }
  let longer: Row[][] = []
  for (const first of firsts) {
    const group = repeated.size > 0 ? repeated.get(first) : undefined
    if (group === undefined) add(first)
    else if (sink.version === undefined) addMerged(sorted, group)
    else {
      add(group[0]!)
      if (group.length > 1) longer.push(group)
    }
  }
  sorted.finish()
  for (let round = 1; longer.length > 0; round++) {
    for (const group of longer) add(group[round]!)
    sorted.finish()
    longer = longer.filter((group) => group.length > round + 1)
  }
  const merged = sink.version === undefined ? rows.length - sorted.count : 0
  commit.tally.add(sink.name, { written: sorted.count, merged })
}

const earliest = new Entry()

function addMerged(sorted: SortedStatements, [first, ...rest]: Row[]): void {
  const { key, value } = earliest.read(first!.run, first!.at)
  sorted.add(
    key,
    rest.reduce((merged, row) => mergeRows(merged, entryOf(row).value), value),
  )
}

/** Callers count the rows that they send as written. Those that turn out to be stale are moved. */
function untracedSender({ pipeline, tally }: Commit, sink: TableSink): Send {
  const explain = (error: unknown): unknown => explainUntraced(error, sink.doing)
  return (statement) => {
    const { rows, arrays } = statement
    const hear = (changed: number): void => {
      tally.add(sink.name, { written: changed - rows, stale: rows - changed })
      arrays.forEach(free)
    }
    sendRows(pipeline, statement, hear, explain)
  }
}

/** `hear` gets how many rows took effect. */
function sendRows(
  pipeline: Pipeline,
  { sql, arrays, rows }: RowsStatement,
  hear: (changed: number) => void,
  explain?: Handlers<unknown>['explain'],
): void {
  const check = (result: { changed: number }[], count: number): void =>
    hear(sql.effect === 'all' ? rows : sql.effect === 'count' ? count : result[0]!.changed)
  pipeline.send(
    {
      text: sql.text(givenRows(arrayParameters(sql.columns))),
      parameters: arrays,
      keepsPlan: sql.joinsNothing,
    },
    { check, explain },
  )
}
