// Each column is one array, so any number of rows takes the same parameters. No key may be there twice.
// The arrays are the key's, then the version's if there is one, and then the others.
import type { Column } from '../column.ts'
import { quoteName } from '../quote.ts'
import { leaveVersions, outlivesDeletes } from './deleted-keys.ts'
import type { TableSink } from './table-sink.ts'

/** A statement for rows of one shape. */
export interface RowsSql {
  columns: Column[]
  /** `given` is the subquery that holds the rows. */
  text(given: string): string
  /** How many rows took effect: all of them, as many as the statement changed, or its one result, `changed`. */
  effect: 'all' | 'count' | 'result'
  /** Whether it updates by a join, which picks either of two rows with one key without a word. */
  isPatch: boolean
  /** Whether its plan stays the best as the table grows. */
  joinsNothing?: boolean
}

/** The subquery for these SQL expressions of arrays. */
export function givenRows(arrays: string[]): string {
  // In a select list the arrays are walked in step. In FROM they would be stored first, and might spill.
  return `(select ${arrays.map((array, index) => `unnest(${array}) as c${index}`).join(', ')})`
}

export function arrayParameters(columns: Column[]): string[] {
  return columns.map((column, index) => `$${index + 1}::${column.wire.name}[]`)
}

/** An upsert, or with no key an insert. */
export function writeSql(sink: TableSink, others: Column[]): RowsSql {
  const { table, key, version } = sink
  const columns = [...key, ...others]
  const tests = version ? [outlivesDeletes(sink)] : []
  const isLacking = (column: Column): boolean =>
    column.notNull && !column.hasDefault && !columns.includes(column)
  if (key.length > 0 && table.columns.values().some(isLacking)) return patchSql(sink, others, tests)
  // ON CONFLICT comes after a BEFORE INSERT trigger, which a stale row must not fire.
  if (version && table.filledByTrigger) tests.push(lacksRow(sink, compare(sink, '>=')))
  const text = (given: string): string => insertText(sink, others, given, tests)
  return {
    columns,
    text,
    effect: version ? 'count' : 'all',
    isPatch: false,
    joinsNothing: tests.length === 0,
  }
}

/**
 * For rows that leave out a NOT NULL column, which an upsert refuses even where the row exists. Those that have no
 * row to update are inserted all the same, so that the server names the column, or a trigger fills it.
 */
function patchSql(sink: TableSink, others: Column[], tests: string[]): RowsSql {
  const { table, key, version } = sink
  const sets = others.map((column, i) => `${nameOf(column)} = ${column.cast(`given.c${key.length + i}`)}`)
  const isDue = [matchesKey(sink), ...(version ? [isNullOr(sink, '<')] : [])].join(' and ')
  const text = (given: string): string => {
    const insert = insertText(sink, others, given, [...tests, lacksRow(sink)])
    if (sets.length === 0) return insert
    const update = `update ${table.name} as stored set ${sets.join(', ')} from ${given} as given where ${isDue}`
    if (!version) return `with updated as (${update}) ${insert}`
    return `with updated as (${update} returning 1), inserted as (${insert} returning 1)
      select (select count(*) from updated) + (select count(*) from inserted) as changed`
  }
  return { columns: [...key, ...others], text, effect: version ? 'result' : 'all', isPatch: true }
}

/** A delete with a version wins a tie. One without takes the stored row's, if the table has versions. */
export function deleteSql(sink: TableSink, hasVersion: boolean): RowsSql {
  const { table, key, version } = sink
  const text = (given: string): string => {
    const remove = `delete from ${table.name} as stored using ${given} as given where ${matchesKey(sink)}`
    if (!version) return remove
    if (hasVersion) {
      const leave = leaveVersions(sink, given, lacksRow(sink, compare(sink, '>')))
      return `with removed as (${remove} and ${isNullOr(sink, '<=')}), ${leave}`
    }
    const leave = leaveVersions(sink, 'removed', `given.c${key.length} is not null`)
    return `with removed as (${remove} returning given.*, stored.${nameOf(version)} as c${key.length}), ${leave}`
  }
  return {
    columns: hasVersion ? [...key, version!] : key,
    text,
    effect: hasVersion ? 'count' : 'all',
    isPatch: false,
  }
}

function insertText(sink: TableSink, others: Column[], given: string, tests: string[]): string {
  const { table, key, version } = sink
  const columns = [...key, ...others]
  const values = columns.map((column, index) => column.cast(`given.c${index}`))
  const where = tests.length > 0 ? ` where ${tests.join(' and ')}` : ''
  const insert = `insert into ${table.name} as stored (${namesOf(columns)}) select ${values.join(', ')} from ${given} as given${where}`
  if (key.length === 0) return insert
  const updates = others.map(nameOf).map((name) => `${name} = excluded.${name}`)
  const action = updates.length === 0 ? 'nothing' : `update set ${updates.join(', ')}`
  const guard = version ? ` where ${isNullOr(sink, '<', `excluded.${nameOf(version)}`)}` : ''
  return `${insert} on conflict (${namesOf(key)}) do ${action}${guard}`
}

export function matchesKey({ key }: TableSink): string {
  // A domain over an enum has no `=` with its base type, so both sides are cast.
  return key
    .map((column, index) => `${column.cast(`stored.${nameOf(column)}`)} = ${column.cast(`given.c${index}`)}`)
    .join(' and ')
}

function lacksRow(sink: TableSink, test = 'true'): string {
  return `not exists (select from ${sink.table.name} as stored where ${matchesKey(sink)} and ${test})`
}

/** Compares the stored version with another, by default the given one. */
export function compare(
  { key, version }: TableSink,
  operator: string,
  other = `given.c${key.length}`,
): string {
  return `${version!.comparable(`stored.${nameOf(version!)}`)} ${operator} ${version!.comparable(other)}`
}

function isNullOr(sink: TableSink, operator: string, other?: string): string {
  return `(stored.${nameOf(sink.version!)} is null or ${compare(sink, operator, other)})`
}

function nameOf(column: Column): string {
  return quoteName(column.name)
}

export function namesOf(columns: Column[]): string {
  return columns.map(nameOf).join(', ')
}
