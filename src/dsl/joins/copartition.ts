import { exactInteger } from '../../formats/exact-integer.ts'
import { invalidTopology } from '../argument.ts'
import type { Node, Source } from '../graph.ts'
import { type RepartitionStep, repartitionStep, through } from '../outputs.ts'
import { type Keys, layoutOf, type Place } from '../place.ts'
import { addMap } from '../stateless.ts'
import { type JoinCall, type PartitionOptions, titleOf } from './join.ts'

/** Watches how the producers of a join's topics place keys. Each source has a port. */
export interface PlacementStep extends Node {
  kind: 'placement'
  join: string
  store: string
  sources: Pick<Source, 'topic' | 'key'>[]
  /** Whether records that Millrace has placed come to the join too. */
  meetsRepartition: boolean
}

export function areCopartitioned(one: Keys, other: Keys): boolean {
  return !one.areScattered && !other.areScattered && layoutOf(one) === layoutOf(other)
}

/** Whether a repartition can put a key where these are. */
export function canMatch(keys: Keys): boolean {
  return !keys.areScattered && (layoutOf(keys) === 'text' || keys.format?.encoder !== undefined)
}

/** The settings of a repartition that does. */
export function matching(keys: Keys, join: JoinCall): Partial<RepartitionStep> {
  if (!canMatch(keys)) {
    const why = `it cannot work out the partition of a ${keys.name} key`
    const way = 'Pass the table through .repartition(name) as a stream, before toTable'
    throw invalidTopology(`${titleOf(join)} cannot send records to the table's rows, since ${why}. ${way}`)
  }
  const first = keys.placedBy?.[0]
  const keyTopic = first && (('kind' in first && first.keyTopic) || first.topic)
  return { keyFormat: keys.format, ...(keyTopic && { keyTopic }) }
}

/** Gives a key that a callback has made the form that it would have had if it had been read with these. */
function keyLike({ name }: Keys): ((key: unknown) => unknown) | undefined {
  if (name !== 'int64' && name !== 'int32') return undefined
  return (key) => (typeof key === 'bigint' ? exactInteger(key) : key)
}

/** The same for a callback that picks one of these keys. */
export function picking<Args extends unknown[]>(
  on: (...args: Args) => unknown,
  keys: Keys,
): (...args: Args) => unknown {
  const like = keyLike(keys)
  return like ? (...args) => like(on(...args)) : on
}

/** The stream in the partitions of these keys. */
export function movedTo(keys: Keys, stream: Place, join: JoinCall, role?: string): Place {
  if (areCopartitioned(stream.traits.keys, keys)) return stream
  const like = keyLike(keys)
  const keyed = like ? addMap(stream, 'selectKey', (_: unknown, key: unknown) => like(key)) : stream
  return through(keyed, repartitionFor(join, role, keyed, { ...matching(keys, join), needsKey: false }))
}

/** Named as the stores that serve a step are, so that retiring the join retires it too. */
export function repartitionFor(
  { name }: JoinCall,
  role: string | undefined,
  from: Place,
  how: Partial<RepartitionStep>,
): RepartitionStep {
  if (role === undefined) return repartitionStep(from, name, how)
  return repartitionStep(from, `${name}-${role}`, { ...how, name: `${name}:${role}` })
}

/** `placedBy` has all that put records into the join's partitions. */
export function verifyPlacement(
  join: JoinCall,
  placedBy: (Source | RepartitionStep)[],
  { verifyPartitions = true }: PartitionOptions,
): void {
  if (typeof verifyPartitions !== 'boolean') {
    throw invalidTopology(`the verifyPartitions of ${join.name} must be true or false`)
  }
  const all = [...new Set(placedBy)]
  const sources = all.filter((entry): entry is Source => !('kind' in entry))
  if (!verifyPartitions || all.length < 2 || sources.length === 0) return
  const store = `${join.name}:placement`
  const step: PlacementStep = {
    kind: 'placement',
    join: titleOf(join),
    store,
    sources: sources.map(({ topic, key }) => ({ topic, key })),
    meetsRepartition: sources.length < all.length,
    stores: [{ name: store, kind: 'placement', keyFormat: 'topic' }],
    next: [],
  }
  // First, since a callback may change the key.
  for (const [index, { next }] of sources.entries()) next.unshift({ kind: 'port', index, next: [step] })
}

export function placersOf(...places: Place[]): (Source | RepartitionStep)[] {
  return places.flatMap(({ traits }) => traits.keys.placedBy ?? [])
}
