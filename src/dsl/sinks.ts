import { requireCallback, requireOptions, requireText } from './argument.ts'
import type { Callback } from './graph.ts'

/** A row's values by exact column name. A property that is `undefined` counts as absent. */
export type Columns = object & NoListOrPromise

interface NoListOrPromise {
  [Symbol.iterator]?: never
  [Symbol.toStringTag]?: never
}

/** How records become rows that replace earlier rows of the same key. */
export interface UpsertOptions<K, V> {
  /** The column that takes the record's key, or a function from the key to the key columns. */
  key: string | ((key: K) => Columns)
  /** The other columns. One that is left out takes its default in a new row, and keeps its value in an old one. */
  row: Callback<V, K, Columns>
}

/** How records become new rows. */
export interface InsertOptions<K, V> {
  row: Callback<V, K, Columns>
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
}

export interface InsertStep {
  kind: 'insert'
  table: string
  row: Callback<unknown, unknown, Columns>
  nullable: boolean
  once?: Once | undefined
  stripNul?: readonly string[] | undefined
}

export interface CustomStep {
  kind: 'sink'
  name: string
  write: (sql: SinkSql, records: SinkRecord<unknown, unknown>[]) => unknown
  nullable: boolean
  once?: Once | undefined
}

export type TableStep = UpsertStep | InsertStep

export type SinkStep = TableStep

export function upsertStep<K, V>(table: string, options: UpsertOptions<K, V>): UpsertStep {
  requireSink('upsert', table, options, ['key', 'row'])
  const { key, row } = options
  if (typeof key === 'function') requireCallback(key, `the key of upsert into ${table}`)
  else requireText(key, `the key column of upsert into ${table}`)
  return { kind: 'upsert', table, key, row } as UpsertStep
}

export function insertStep<K, V>(table: string, options: InsertOptions<K, V>, nullable: boolean): InsertStep {
  requireSink('insert', table, options, ['row'])
  return { kind: 'insert', table, row: options.row, nullable } as InsertStep
}

function requireSink(kind: string, table: string, options: { row: unknown }, known: string[]): void {
  requireText(table, `the table of ${kind}`)
  requireOptions(options, known, `${kind} into ${table}`)
  requireCallback(options.row, `the row of ${kind} into ${table}`)
}
