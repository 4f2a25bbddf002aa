// The version that a delete leaves behind, in `millrace.deleted_keys`. That table serves keys of every type, so it
// holds them as text under a hash, and casts them back to compare them as their columns do.
// This SQL reads a row from `given`, whose columns are the key's and then the version.
import type { Statement } from '../pipeline.ts'
import { quoteText } from '../quote.ts'
import type { TableSink } from './table-sink.ts'

/** The first half of a lock's key. It spells "mill". */
const LOCK_CLASS = 1835625580

/**
 * A key with no row has nothing to lock, and a stale insert would miss a delete that has yet to commit. So a
 * commit that deletes has the table to itself among workers, and those that only write share it.
 */
export function versionLock({ table }: TableSink, deletes: boolean): Statement {
  return { text: `select pg_advisory_xact_lock${deletes ? '' : '_shared'}(${LOCK_CLASS}, ${table.oid | 0})` }
}

/** The condition that no delete has left a version as high as the given one. */
export function outlivesDeletes(sink: TableSink): string {
  const { table, key, version } = sink
  const isHigher = `${version!.comparable('gone.version')} >= ${version!.comparable(`given.c${key.length}`)}`
  // The first half runs once, and spares a table that has had no delete a lookup for each row.
  return `(not (select exists (select from millrace.deleted_keys where target = ${quoteText(table.name)}))
    or not exists (select from millrace.deleted_keys as gone where ${ofKey(sink, [isHigher])}))`
}

/** Ends a WITH list. Of the rows of `from` that pass `test`, it stores each version that is its key's highest. */
export function leaveVersions(sink: TableSink, from: string, test: string): string {
  const key = sink.key.map((_, index) => `given.c${index}::text`)
  return `highest as (select * from ${from} as given where ${test} and ${outlivesDeletes(sink)}),
    replaced as (delete from millrace.deleted_keys as gone using highest as given where ${ofKey(sink, [])})
    insert into millrace.deleted_keys (target, hash, key, version)
    select ${quoteText(sink.table.name)}, ${hashOf(sink)}, array[${key.join(', ')}], given.c${key.length}::text
    from highest as given`
}

function ofKey(sink: TableSink, tests: string[]): string {
  const ofTable = `gone.target = ${quoteText(sink.table.name)}`
  const matches = sink.key.map(
    (column, index) =>
      `${column.comparable(`gone.key[${index + 1}]`)} = ${column.comparable(`given.c${index}`)}`,
  )
  // CASE keeps the casts away from the entries of other tables.
  const rest = `case when ${ofTable} then ${[...matches, ...tests].join(' and ')} end`
  return `${ofTable} and gone.hash = ${hashOf(sink)} and ${rest}`
}

/** An exact column is hashed as it travels, since an enum's own hash changes with a dump and restore. */
function hashOf({ key }: TableSink): string {
  return key.reduce((seed, column, index) => {
    const value = column.comparesExactly ? `given.c${index}` : column.comparable(`given.c${index}`)
    return `hash_array_extended(array[${value}], ${seed})`
  }, '0')
}
