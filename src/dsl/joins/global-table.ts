import type { Versioning } from '../../state/versioning.ts'
import { requireCallback, requireOptions } from '../argument.ts'
import type { Callback, Node, Topology, Untyped } from '../graph.ts'
import { repartitionStep } from '../outputs.ts'
import { Flow, type Place } from '../place.ts'
import { addSource, type SourceOptions } from '../sources.ts'
import { storeAt, stored } from '../stored.ts'
import type { TableStep } from '../tables.ts'
import { picking } from './copartition.ts'
import { type JoinCall, titleOf } from './join.ts'
import { addLookupJoin } from './stream-table.ts'

/** How a topic is read as a global table. */
export interface GlobalTableOptions<K, V>
  extends Pick<SourceOptions<K, V>, 'key' | 'value'>,
    Partial<Versioning> {}

/** How a stream is joined with a global table. */
export interface GlobalJoinOptions<K, V, Foreign> {
  /** Picks the key of the table's row, or `null` for none. */
  on: Callback<V, K, Foreign | null>
}

/** A table of which each task that joins it has all the rows. */
export class GlobalTable<K, V> extends Flow {
  /** Only for the compiler. */
  declare readonly rowType: { key: K; value: V }
}

/** Hands a table's updates on. The first time that it runs, it begins with the rows that are there. */
export interface BackfillStep extends Node {
  kind: 'backfill'
  name: string
  table: string
}

export function addGlobalTable<K, V>(
  graph: Topology,
  topic: string,
  options: GlobalTableOptions<K, V>,
): Place {
  requireOptions(options, ['key', 'value', 'version', 'migrate'], `the global table of ${topic}`)
  const { version, migrate, ...formats } = options
  const place = addSource(graph, topic, formats, { isTable: true, loadsFirst: true })
  const step: TableStep = { kind: 'table', ...stored(place, 'table', topic, { version, migrate }) }
  step.stores![0]!.isOrdered = true
  return place.add(step, { nullable: false })
}

/** The join has a copy of its own, since streams that shared one would have to share their tasks. */
export function joinGlobal(
  stream: Place,
  table: Place,
  join: JoinCall,
  options: GlobalJoinOptions<unknown, unknown, unknown>,
): Place {
  const { name } = join
  requireOptions(options, ['on'], `${titleOf(join)}, with a global table,`)
  requireCallback(options.on, `the "on" of ${name}, which picks the table's key,`)
  const original = table.last!.step as TableStep
  const progress = storeAt(table, `${name}:backfill`, `backfill of ${original.name}`)
  const copy = storeAt(table, name, `copy of ${original.name}`, original.stores![0]!.versioning)
  const rows = table
    .add({ kind: 'backfill', name: progress.name, table: original.name, stores: [progress], next: [] })
    .add(repartitionStep(table, name, { isBroadcast: true, isTable: true, loadsFirst: true }))
    .add({ kind: 'table', name, ttlMs: undefined, stores: [copy], next: [] })
  const on = picking(options.on as Untyped, table.traits.keys)
  return addLookupJoin(stream, rows, {
    ...join,
    kind: 'lookupJoin',
    table: { kind: 'store', name },
    on,
    next: [],
  })
}
