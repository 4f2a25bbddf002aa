import { type Versioning, versioningOfPart } from '../../state/versioning.ts'
import { requireOptions } from '../argument.ts'
import { type Duration, durationMs } from '../duration.ts'
import type { StoreSpec } from '../graph.ts'
import { MADE_KEYS, type Place } from '../place.ts'
import { storeAt, timerStore, versioningOf } from '../stored.ts'
import { areCopartitioned, canMatch, movedTo, placersOf, verifyPlacement } from './copartition.ts'
import { type Join, type JoinCall, type PartitionOptions, titleOf } from './join.ts'

/** How two streams are joined. */
export interface StreamJoinOptions extends PartitionOptions {
  /** How far apart two records may be in event time, or how far the other's may lie before and after this one's. */
  within: Duration | { before: Duration; after: Duration }
  /** For how long after its end, in event time, a record's window stays open: `'10m'` unless given. */
  grace?: Duration
  /** The versions of the values that wait for a partner. */
  versions?: { left?: Versioning; right?: Versioning }
}

/** One of the streams. */
export interface JoinSide {
  store: string
  /** A partner's time lies from this far before a record's own to this far after it. */
  beforeMs: number
  afterMs: number
  /** Whether a record that finds no partner gives a result. */
  isOuter: boolean
}

/** A key's records in one slice of time, in order. It has none if they are among the crowded ones. */
export type Bucket = [previousId: string | null, times: number[], values: unknown[]]

/** Has a port for each side. */
export interface StreamJoinStep extends Join {
  kind: 'streamJoin'
  sides: [left: JoinSide, right: JoinSide]
  graceMs: number
}

export function joinStreams(one: Place, other: Place, join: JoinCall, options: StreamJoinOptions): Place {
  const { name, type } = join
  requireOptions(
    options,
    ['within', 'grace', 'versions', 'verifyPartitions'],
    `${titleOf(join)}, of two streams,`,
  )
  const { within, grace = '10m', versions = {} } = options
  requireOptions(versions, ['left', 'right'], `the versions of ${name}`)
  const [beforeMs, afterMs] = reachOf(within, name)
  const [left, right] = together(one, other, join)
  verifyPlacement(join, placersOf(left, right), options)
  const both = left.merge(right)
  const graceMs = durationMs(grace, `the grace of ${name}`, 0) + both.traits.delayMs
  const sides: StreamJoinStep['sides'] = [
    { store: name, beforeMs, afterMs, isOuter: type !== 'join' },
    { store: `${name}:right`, beforeMs: afterMs, afterMs: beforeMs, isOuter: type === 'outerJoin' },
  ]
  const waits = sides.filter(({ isOuter }) => isOuter).map((side) => side.afterMs + graceMs + 1)
  const delayMs = Math.max(both.traits.delayMs, ...waits)
  const step: StreamJoinStep = {
    ...join,
    kind: 'streamJoin',
    sides,
    graceMs,
    stores: [...storesOf(left, sides[0], versions.left), ...storesOf(right, sides[1], versions.right)],
    time: { waits: waits.length > 0, spanMs: delayMs - both.traits.delayMs },
    next: [],
  }
  left.into(step, 0)
  right.into(step, 1)
  return both.after(step, { nullable: false, delayMs })
}

function reachOf(within: StreamJoinOptions['within'], name: string): [before: number, after: number] {
  if (typeof within !== 'object') {
    const ms = durationMs(within, `the "within" of ${name}`, 0)
    return [ms, ms]
  }
  requireOptions(within, ['before', 'after'], `the "within" of ${name}`)
  return [
    durationMs(within.before, `the "before" of ${name}`, 0),
    durationMs(within.after, `the "after" of ${name}`, 0),
  ]
}

/** Repartitions as few of the streams as it can. */
function together(left: Place, right: Place, join: JoinCall): [Place, Place] {
  const [ours, theirs] = [left.traits.keys, right.traits.keys]
  if (areCopartitioned(ours, theirs)) return [left, right]
  const keys = [ours, theirs].find(canMatch) ?? { ...MADE_KEYS, areScattered: false }
  return [movedTo(keys, left, join, 'left'), movedTo(keys, right, join, 'right')]
}

function storesOf(
  place: Place,
  { store, isOuter }: JoinSide,
  versions: Partial<Versioning> = {},
): StoreSpec[] {
  const ofValues = versioningOf(store, versions)
  const ofBuckets =
    ofValues &&
    versioningOfPart<Bucket>(ofValues, ([previous, times, values], step) => [
      previous,
      times,
      values.map(step),
    ])
  const ordered = (role: string): StoreSpec => ({
    ...storeAt(place, `${store}:${role}`, role, ofValues),
    isOrdered: true,
  })
  return [
    storeAt(place, store, 'stream join', ofBuckets),
    timerStore(`${store}:slices`),
    ordered('crowded'),
    ...(isOuter ? [ordered('unmatched')] : []),
  ]
}
