import { invalidTopology, requireCallback, requireName } from '../argument.ts'
import { type Flow, type Place, placeOf } from '../place.ts'
import { Stream } from '../stream.ts'
import { Table } from '../table.ts'
import { type ForeignKeyOptions, joinByForeignKey } from './foreign-key.ts'
import { type GlobalJoinOptions, GlobalTable, joinGlobal } from './global-table.ts'
import { type JoinCall, type JoinType, type PartitionOptions, titleOf } from './join.ts'
import { joinStreams, type StreamJoinOptions } from './stream-stream.ts'
import { joinTable, type TableJoinOptions } from './stream-table.ts'
import { joinTables } from './table-table.ts'

// biome-ignore-start lint/suspicious/noExplicitAny: these are bounds, which every value type must meet
/** What a stream with keys of type `K` can be joined with. */
export type Joinable<K> =
  Stream<K, any> | Stream<NonNullable<K>, any> | Table<NonNullable<K>, any> | GlobalTable<any, any>

/** The type of its values. */
export type ValueIn<Other> = Other extends
  | Table<any, infer V>
  | GlobalTable<any, infer V>
  | Stream<any, infer V>
  ? NonNullable<V>
  : never

/** The last argument of a stream's join, by what it is joined with. */
export type StreamJoinRest<K, V, Other> =
  Other extends GlobalTable<infer Foreign, any>
    ? [options: GlobalJoinOptions<K, NonNullable<V>, Foreign>]
    : Other extends Table<any, any>
      ? [options?: TableJoinOptions]
      : [options: StreamJoinOptions]
// biome-ignore-end lint/suspicious/noExplicitAny: these are bounds, which every value type must meet

/** The last argument of a table's join. Tables with different keys can only be joined by a foreign key. */
export type TableJoinRest<K, V, Foreign> = [K] extends [Foreign]
  ? [options?: Partial<ForeignKeyOptions<K, V, Foreign>>]
  : [options: ForeignKeyOptions<K, V, Foreign>]

export function addStreamJoin(
  stream: Flow,
  type: JoinType,
  name: string,
  other: unknown,
  joiner: unknown,
  options: unknown = {},
): Place {
  const join = callOf(type, name, joiner)
  const isAllowed = type !== 'outerJoin' && (other instanceof Table || other instanceof GlobalTable)
  if (!isAllowed && !(other instanceof Stream)) {
    const kinds = type === 'outerJoin' ? 'a stream' : 'a stream, a table or a global table'
    throw invalidTopology(`${titleOf(join)} needs ${kinds} as its second argument`)
  }
  const [left, right] = placesOf(stream, other, join)
  if (other instanceof Stream) return joinStreams(left, right, join, options as StreamJoinOptions)
  if (other instanceof Table) return joinTable(left, right, join, options as TableJoinOptions)
  return joinGlobal(left, right, join, options as GlobalJoinOptions<unknown, unknown, unknown>)
}

export function addTableJoin(
  table: Flow,
  type: JoinType,
  name: string,
  other: unknown,
  joiner: unknown,
  options: unknown = {},
): Place {
  const join = callOf(type, name, joiner)
  if (!(other instanceof Table))
    throw invalidTopology(`${titleOf(join)} needs a table as its second argument`)
  const [left, right] = placesOf(table, other, join)
  const byForeignKey = options as ForeignKeyOptions<unknown, unknown, unknown> | null
  if (byForeignKey?.on !== undefined && type !== 'outerJoin')
    return joinByForeignKey(left, right, join, byForeignKey)
  return joinTables(left, right, join, options as PartitionOptions)
}

function callOf(type: JoinType, name: string, joiner: unknown): JoinCall {
  requireName(name, `the first argument of ${type}, which names it,`)
  requireCallback(joiner, `the joiner of ${name}`)
  return { type, name, joiner: joiner as JoinCall['joiner'] }
}

function placesOf(one: Flow, other: Flow, join: JoinCall): [Place, Place] {
  const [left, right] = [placeOf(one), placeOf(other)]
  if (left.graph !== right.graph) throw invalidTopology(`the sides of ${titleOf(join)} are of two topologies`)
  return [left, right]
}
