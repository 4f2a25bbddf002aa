import { invalidTopology, requireCallback, requireName, requireOptions, requireText } from './argument.ts'
import { type Duration, durationMs } from './duration.ts'
import type { Callback } from './graph.ts'

/** A row's values by exact column name. A property that is `undefined` counts as absent. */
export type Columns = object & NoListOrPromise

interface NoListOrPromise {
  [Symbol.iterator]?: never
  [Symbol.toStringTag]?: never
}

/** Gives each id one effect, however often and wherever it arrives. */
export interface OnceOptions<K, V> {
  /** Names the dedup log, which belongs to the application. */
  name: string
  id: Callback<V, K, string | number | bigint>
  /** How long an id is remembered. The default is `'30d'`. */
  keep?: Duration
}

/** How records become new rows. */
export interface InsertOptions<K, V> {
  row: Callback<V, K, Columns>
  once?: OnceOptions<K, V>
  /** The columns from whose text U+0000 is removed. In any other it makes a dead letter, as Postgres cannot store it. */
  stripNul?: readonly string[]
  /** For how long a row whose foreign key has no parent yet is tried again, before it is a dead letter. */
  waitForParent?: Duration
}

/** How records become rows that replace earlier rows of the same key. */
export interface UpsertOptions<K, V> extends InsertOptions<K, V> {
  /** The column that takes the record's key, a function from that key to the key columns, or a list of the row's. */
  key: string | ((key: K) => Columns) | readonly string[]
  /** The other columns. One that is left out takes its default in a new row, and keeps its value in an old one. */
  row: Callback<V, K, Columns>
  /** The column of the row that holds its version. A row is written only if its version is the key's highest. */
  version?: string
  /** Picks the records that delete their row. `row` then gives only the version, and the key if that is a list. */
  deleted?: Callback<V, K, boolean>
}

/** How records take effect through SQL of your own. */
export interface SinkOptions<K, V> {
  /** Gets some records in their order. It may be called again with the same ones, once its SQL has been undone. */
  write: (sql: SinkSql, records: SinkRecord<K, V>[]) => Promise<unknown>
  once?: OnceOptions<K, V>
}

/** What a custom sink gets of a record: a copy, as it was when it was emitted. */
export interface SinkRecord<K, V> {
  value: V
  key: K
  /** Event time, in milliseconds since the epoch. */
  time: number
  topic: string
  partition: number
  offset: number
}

/** Runs statements inside the commit's transaction. */
export interface SinkSql {
  /** One statement, with parameters `$1`, `$2` and so on. `count` is the number of rows that it changed. */
  query<Row = Record<string, unknown>>(
    text: string,
    parameters?: readonly unknown[],
  ): Promise<{ rows: Row[]; count: number }>
}

export interface Once {
  name: string
  id: Callback<unknown, unknown, unknown>
  keepMs: number
}

export interface UpsertStep {
  kind: 'upsert'
  table: string
  key: string | readonly string[] | ((key: unknown) => Columns)
  row: Callback<unknown, unknown, Columns>
  version?: string | undefined
  deleted?: Callback<unknown, unknown, unknown> | undefined
  once?: Once | undefined
  stripNul?: readonly string[] | undefined
  parentWaitMs?: number | undefined
}

export interface InsertStep {
  kind: 'insert'
  table: string
  row: Callback<unknown, unknown, Columns>
  nullable: boolean
  once?: Once | undefined
  stripNul?: readonly string[] | undefined
  parentWaitMs?: number | undefined
}

export interface CustomStep {
  kind: 'sink'
  name: string
  write: (sql: SinkSql, records: SinkRecord<unknown, unknown>[]) => unknown
  nullable: boolean
  once?: Once | undefined
}

export type TableStep = UpsertStep | InsertStep

export type SinkStep = TableStep | CustomStep

/** The table that a step writes, or a custom sink's name. */
export function targetOf(step: SinkStep): string {
  return step.kind === 'sink' ? step.name : step.table
}

export function upsertStep<K, V>(table: string, options: UpsertOptions<K, V>): UpsertStep {
  const shared = tableStep('upsert', table, options, ['key', 'row', 'version', 'deleted'])
  const of = `of upsert into ${table}`
  const { key, version, deleted } = options
  if (typeof key === 'function') requireCallback(key, `the key ${of}`)
  else if (Array.isArray(key)) requireColumns(key, `the key ${of}`)
  else requireText(key, `the key column ${of}`)
  if (version !== undefined) requireText(version, `the version ${of}, which names a column,`)
  if (version !== undefined && [key].flat().includes(version)) {
    throw invalidTopology(`the version ${of} is a part of its key. Leave it out of the key`)
  }
  if (deleted !== undefined) requireCallback(deleted, `the option deleted ${of}`)
  return { kind: 'upsert', ...shared, key, version, deleted } as UpsertStep
}

export function insertStep<K, V>(table: string, options: InsertOptions<K, V>, nullable: boolean): InsertStep {
  return { kind: 'insert', ...tableStep('insert', table, options, ['row']), nullable }
}

export function customStep<K, V>(name: string, options: SinkOptions<K, V>, nullable: boolean): CustomStep {
  requireName(name, 'the first argument of sink, which names it,')
  requireOptions(options, ['write', 'once'], `sink ${name}`)
  const { write } = options
  if (typeof write !== 'function') throw invalidTopology(`the write of sink ${name} must be a function`)
  return { kind: 'sink', name, write, nullable, once: onceOf(options.once, `sink ${name}`) } as CustomStep
}

function tableStep<K, V>(
  kind: string,
  table: string,
  options: InsertOptions<K, V>,
  known: string[],
): Pick<TableStep, 'table' | 'row' | 'once' | 'stripNul' | 'parentWaitMs'> {
  requireText(table, `the table of ${kind}`)
  const step = `${kind} into ${table}`
  requireOptions(options, [...known, 'once', 'stripNul', 'waitForParent'], step)
  const { row, stripNul, waitForParent } = options
  const parentWaitMs =
    waitForParent === undefined ? undefined : durationMs(waitForParent, `waitForParent of ${step}`)
  requireCallback(row, `the row of ${step}`)
  if (stripNul !== undefined) requireColumns(stripNul, `the option stripNul of ${step}`)
  return { table, row: row as TableStep['row'], once: onceOf(options.once, step), stripNul, parentWaitMs }
}

function onceOf<K, V>(options: OnceOptions<K, V> | undefined, step: string): Once | undefined {
  if (options === undefined) return undefined
  const of = `the once of ${step}`
  requireOptions(options, ['name', 'id', 'keep'], of)
  const { name, id, keep = '30d' } = options
  requireName(name, `the name in ${of}`)
  requireCallback(id, `the id in ${of}`)
  return { name, id: id as Once['id'], keepMs: durationMs(keep, `keep in ${of}`) }
}

function requireColumns(names: unknown, what: string): void {
  if (!Array.isArray(names) || names.length === 0 || new Set(names).size < names.length) {
    throw invalidTopology(`${what} must be a list of different column names`)
  }
  for (const name of names) requireText(name, `each column in ${what}`)
}
