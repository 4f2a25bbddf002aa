import type { TaskId } from '../plan/task-id.ts'

/** Entries in an answer, unless the query has a `limit`. */
export const DEFAULT_LIMIT = 100
export const MAX_LIMIT = 10_000

/** Which entries of a store are wanted. With no `key`, `from` or `to`, all are. */
export interface StateQuery<K = unknown> {
  /** The step's name, or `<step>:<store>` for a store that a processor declares. */
  store: string
  key?: K | undefined
  /** Keys from this one on. */
  from?: K | undefined
  /** Keys before this one. */
  to?: K | undefined
  /** Only windows that start at or after this, in epoch milliseconds. */
  since?: number | undefined
  /** Only windows that start before this. */
  until?: number | undefined
  limit?: number | undefined
}

/** In epoch milliseconds. */
export interface WindowBounds {
  start: number
  end: number
}

export interface StateEntry<K = unknown, V = unknown> {
  key: K
  window?: WindowBounds
  value: V
  /** The task that holds it. */
  task: TaskId
}

export interface StateAnswer<K = unknown, V = unknown> {
  /** In the order of the store: by key, or by window first where windows lie on a grid. */
  entries: StateEntry<K, V>[]
  /** Whether more entries match than the limit lets through. */
  hasMore: boolean
  /** For `onlyLocal`: the tasks that were not read and may hold more, the likeliest first. */
  elsewhere: TaskId[]
}
