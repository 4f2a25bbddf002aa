import { invalidTopology, requireCallback, requireOptions } from './argument.ts'
import { type Duration, durationMs } from './duration.ts'
import type { Callback, Node, Untyped } from './graph.ts'
import { gathered } from './outputs.ts'
import { MADE_KEYS, type Place } from './place.ts'
import {
  historyStores,
  requireStepName,
  STORE_OPTIONS,
  type Stored,
  type StoreOptions,
  storeAt,
  stored,
  timerStore,
} from './stored.ts'

/** Keeps the latest value of each key. */
export interface TableStep extends Stored {
  kind: 'table'
  historyMs?: number
}

/** How a table keeps its rows. */
export interface RowOptions extends StoreOptions {
  /**
   * Keeps each row's earlier values for this long in event time, so that a stream is joined with the row as of
   * its record's time. The latest value is then the one with the highest time, and not the last to arrive.
   */
  history?: Duration
}

export const ROW_OPTIONS: string[] = [...STORE_OPTIONS, 'history']

/** Turns a table's updates into changes of groups. It keeps each row's group and value, to take them back. */
export interface RegroupStep extends Node {
  kind: 'regroup'
  name: string
  group: Untyped
}

export interface DedupeStep extends Stored {
  kind: 'dedupe'
  id: Untyped
  nullable: boolean
}

export interface DedupeOptions<K, V> {
  /** Tells one event from another. Copies of an event must also have the same key. */
  id: Callback<V, K, NonNullable<unknown>>
  /** For how long in event time an id is remembered: `'30d'` unless given. */
  keep?: Duration
}

export function addTable(from: Place, name: string, options: RowOptions): Place {
  requireStepName(name, 'toTable')
  requireOptions(options, ROW_OPTIONS, `table ${name}`)
  const { history, ...others } = options
  const place = gathered(from, name, { isTable: true })
  const step: TableStep = { kind: 'table', ...stored(place, 'table', name, others) }
  if (history !== undefined) {
    if (step.ttlMs !== undefined) throw invalidTopology(`table ${name} cannot have both a ttl and a history`)
    step.historyMs = durationMs(history, `the history of ${name}`)
    step.stores!.push(...historyStores(step.stores![0]!))
    step.time = { waits: false, spanMs: 0 }
  }
  return place.add(step, { nullable: false })
}

export function addRegroup(place: Place, name: string, group: unknown): Place {
  requireStepName(name, 'groupBy')
  requireCallback(group, `the callback of groupBy ${name}`)
  const stores = [storeAt(place, name, 'regrouped table')]
  const changes = place.add(
    { kind: 'regroup', name, group: group as Untyped, stores, next: [] },
    { keys: MADE_KEYS },
  )
  return gathered(changes, name, { isTable: true })
}

export function addDedupe<K, V>(from: Place, name: string, options: DedupeOptions<K, V>): Place {
  requireStepName(name, 'dedupe')
  requireOptions(options, ['id', 'keep'], `dedupe ${name}`)
  requireCallback(options.id, `the id of ${name}`)
  const place = gathered(from, name)
  return place.add({
    kind: 'dedupe',
    name,
    id: options.id as Untyped,
    nullable: place.traits.nullable,
    ttlMs: durationMs(options.keep ?? '30d', `the keep of ${name}`),
    stores: [storeAt(place, name, 'dedupe'), timerStore(`${name}:expiry`)],
    time: { waits: false, spanMs: 0 },
    next: [],
  })
}
