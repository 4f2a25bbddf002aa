import { type Batch, RowRejected } from '../../engine/ports/ledger.ts'
import type { PostgresSink } from './postgres-sink.ts'
import { isDelete, keyOf, type Row, rowsOf } from './row.ts'
import type { SinkRows } from './sink-buffer.ts'
import { TableSink } from './table-sink.ts'

/** Rows of one task for one sink: all that it has buffered, or a list of some. */
export interface Share {
  sink: PostgresSink
  rows: SinkRows | Row[]
  suspects: Batch['suspects']
}

/** Shares of one sink, to be written together. */
export type Turn = Share[]

export function listOf({ rows }: Share): Row[] {
  return Array.isArray(rows) ? rows : rowsOf(rows)
}

/** Parents first and otherwise by oid, so that every worker locks tables in one order. Custom sinks come last. */
export function inWriteOrder(sinks: PostgresSink[]): PostgresSink[] {
  const byOid = sinks.filter((sink) => sink instanceof TableSink).sort((a, b) => a.table.oid - b.table.oid)
  const seen = new Set<TableSink>()
  const withParents = (sink: TableSink): TableSink[] => {
    if (seen.has(sink)) return []
    seen.add(sink)
    return [...byOid.filter((other) => isParent(other, sink)).flatMap(withParents), sink]
  }
  const custom = sinks.filter((sink) => !(sink instanceof TableSink))
  return [...byOid.flatMap(withParents), ...custom.sort((a, b) => (a.name < b.name ? -1 : 1))]
}

/** Orders a commit's rows so that foreign keys hold: writes go parents first, and then deletes children first. */
export function turnsOf(batches: Batch[], order: PostgresSink[]): Turn[] {
  const parts: Share[][] = []
  for (const batch of batches) {
    for (const [index, part] of partsOf(batch).entries()) {
      parts[index] ??= []
      parts[index].push(...part)
    }
  }
  const tables = order.filter((sink) => sink instanceof TableSink)
  const turns = parts.flatMap((part) => turnsOfPart(part, tables))
  const custom = order
    .slice(tables.length)
    .map((sink) => (parts[0] ?? []).filter((share) => share.sink === sink))
  return [...turns, ...custom].filter((turn) => turn.length > 0)
}

function turnsOfPart(part: Share[], tables: TableSink[]): Turn[] {
  const writes: Turn[] = []
  const deletes: Turn[] = []
  for (const sink of tables) {
    const shares = part.filter((share) => share.sink === sink)
    const hasDeletes = shares.some(({ rows }) => Array.isArray(rows) || rows.deletes > 0)
    if (!hasDeletes || !part.some((share) => isParent(sink, share.sink))) {
      writes.push(shares)
      continue
    }
    const halves = shares.map((share) => holdDeletes(sink, listOf(share)).map((rows) => ({ ...share, rows })))
    writes.push(halves.map(([early]) => early!))
    deletes.unshift(halves.map(([, held]) => held!))
  }
  return [...writes, ...deletes]
}

/** Splits rows into those that keep their place, and the deletes that no later write depends on. */
function holdDeletes(sink: TableSink, rows: Row[]): [Row[], Row[]] {
  // A later row may take a unique value that a delete frees. Untraced, that fails the batch, which then comes here.
  const mayClash = !sink.isKeyExact || (rows[0]?.origin !== undefined && sink.table.uniqueKeys.length > 1)
  const written = new Set<string>()
  const early: Row[] = []
  const held: Row[] = []
  for (const row of rows.toReversed()) {
    if (!isDelete(row)) written.add(keyOf(row))
    if (mayClash ? written.size > 0 : written.has(keyOf(row))) early.push(row)
    else held.push(row)
  }
  return [early.reverse(), held.reverse()]
}

/**
 * A task's rows are one part, unless it writes a parent and a child and deletes from the parent. Then a part ends
 * wherever a write follows such a delete, since a cascade must meet exactly the rows that came before it.
 */
function partsOf({ rows, suspects }: Batch): Share[][] {
  const shares = [...(rows as Map<PostgresSink, SinkRows>)]
    .filter(([, rows]) => rows.count > 0)
    .map(([sink, rows]) => ({ sink, rows, suspects }))
  const parents = shares.filter(({ sink }) => shares.some((other) => isParent(sink, other.sink)))
  if (!parents.some(({ rows }) => rows.deletes > 0)) return [shares]
  const family = shares.filter((share) =>
    parents.some((each) => each === share || isParent(each.sink, share.sink)),
  )
  if (family.every(({ rows }) => rows.deletes === rows.emitted)) return [shares]
  if (family[0]!.rows.origins.length === 0) {
    throw new RowRejected('ROWS_UNORDERED', 'a batch deletes parent rows, and needs the order of its records')
  }

  const all = family.flatMap((share) => rowsOf(share.rows).map((row) => ({ share, row })))
  const units = [...Map.groupBy(all, ({ row }) => row.unit)].sort(([a], [b]) => a - b)
  const cuts: (typeof all)[] = [[]]
  let hasDeleted = false
  for (const [, unit] of units) {
    if (hasDeleted && unit.some(({ row }) => !isDelete(row))) {
      cuts.push([])
      hasDeleted = false
    }
    for (const each of unit) cuts.at(-1)!.push(each)
    hasDeleted ||= unit.some(({ share, row }) => parents.includes(share) && isDelete(row))
  }
  const parts: Share[][] = cuts.map((cut) =>
    Array.from(
      Map.groupBy(cut, ({ share }) => share),
      ([share, some]) => ({ ...share, rows: some.map(({ row }) => row) }),
    ),
  )
  parts[0]!.push(...shares.filter((share) => !family.includes(share)))
  return parts
}

function isParent(parent: PostgresSink, child: PostgresSink): boolean {
  return (
    parent instanceof TableSink &&
    child instanceof TableSink &&
    child.table.parents.includes(parent.table.oid)
  )
}
