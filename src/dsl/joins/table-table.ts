import { invalidTopology, requireOptions } from '../argument.ts'
import type { Place } from '../place.ts'
import { areCopartitioned, placersOf, verifyPlacement } from './copartition.ts'
import { type Join, type JoinCall, type PartitionOptions, titleOf } from './join.ts'
import { type Lookup, lookupOf } from './lookup.ts'

/** Has a port for each side, and no store. */
export interface TableJoinStep extends Join {
  kind: 'tableJoin'
  sides: [left: Lookup, right: Lookup]
  /** Whether one unit may change both sides. */
  hasSharedInput: boolean
}

export function joinTables(left: Place, right: Place, join: JoinCall, options: PartitionOptions): Place {
  const known = join.type === 'outerJoin' ? ['verifyPartitions'] : ['on', 'verifyPartitions']
  requireOptions(options, known, `${titleOf(join)}, of two tables by key,`)
  const sides: TableJoinStep['sides'] = [lookupOf(left, join), lookupOf(right, join)]
  const [ours, theirs] = [left.traits.keys, right.traits.keys]
  if (!areCopartitioned(ours, theirs)) {
    const why = `one table has ${ours.name} keys and the other ${theirs.name} keys, so they are partitioned differently`
    const way =
      "Pass one through .toStream().repartition(name, { key }).toTable(name), with the other's key format"
    throw invalidTopology(`${titleOf(join)} would miss rows: ${why}. ${way}`)
  }
  const placers = placersOf(left, right)
  verifyPlacement(join, placers, options)
  const hasSharedInput = !ours.placedBy || !theirs.placedBy || new Set(placers).size < placers.length
  const step: TableJoinStep = { ...join, kind: 'tableJoin', sides, hasSharedInput, next: [] }
  left.into(step, 0)
  right.into(step, 1)
  return left.merge(right).after(step, { nullable: false })
}
