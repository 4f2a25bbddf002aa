import type { Format } from '../formats/format.ts'
import { text } from '../formats/text.ts'
import { invalidTopology, requireCallback, requireName, requireOptions, requireWritable } from './argument.ts'
import type { Callback, InputRole, Node, Untyped } from './graph.ts'
import { MADE_KEYS, type Place } from './place.ts'

/** A header's text is written as UTF-8. */
export type OutputHeaders = Iterable<{ key: string; value: Uint8Array | string | null }>

/** How records are written to a topic. */
export type ToOptions<K, V> = {
  value: Format<V>
  /** Replaces the headers, which are otherwise those of the input record. */
  headers?: Callback<V, K, OutputHeaders>
} & ([K] extends [string | null] ? { key?: Format<K> } : { key: Format<K> })

export interface RepartitionOptions<K> {
  /** Fixed once the topic exists. Otherwise as many as the topics that it is joined with, or that feed it. */
  partitions?: number
  /** The format whose bytes choose a key's partition. */
  key?: Format<K>
}

export interface ToStep {
  kind: 'to'
  topic: string
  key: Format<unknown>
  value: Format<unknown>
  headers: Untyped<OutputHeaders> | undefined
  nullable: boolean
}

/** Ends a stage. `next` runs in another, which reads `topic`. */
export interface RepartitionStep extends Node, InputRole {
  kind: 'repartition'
  name: string
  topic: string
  partitions: number | undefined
  keyFormat: Format<unknown> | undefined
  /** The topic whose partitions it must match, if the key format's bytes depend on that. */
  keyTopic?: string
  /** Whether a record without a key is a dead letter before it is sent. */
  needsKey: boolean
  /** For a count, the keys of records that have a value are enough. */
  carries: 'records' | 'keys'
  /** Whether each record goes to every partition. */
  isBroadcast: boolean
  /** Picks the partition from the value, in place of the key's hash. */
  partitionOf?: (value: unknown) => number
}

export function addTo(place: Place, topic: string, options: Partial<ToStep>): void {
  requireName(topic, 'the topic of to')
  requireOptions(options, ['key', 'value', 'headers'], `the output to ${topic}`)
  const { key = text(), value, headers } = options
  requireWritable(key, `the key of ${topic}`)
  requireWritable(value, `the value of ${topic}`)
  if (headers !== undefined) requireCallback(headers, `the headers of ${topic}`)
  place.end({ kind: 'to', topic, key, value, headers, nullable: place.traits.nullable })
}

export function repartitionStep(place: Place, name: string, how: Partial<RepartitionStep>): RepartitionStep {
  const topic = `${place.graph.id}-${name}-repartition`
  requireName(topic, `the repartition topic of ${name}`)
  return {
    kind: 'repartition',
    name,
    topic,
    partitions: undefined,
    keyFormat: undefined,
    needsKey: true,
    carries: 'records',
    isBroadcast: false,
    isTable: false,
    loadsFirst: false,
    next: [],
    ...how,
  }
}

/** Adds a repartition, after which the records of a key are in one partition. */
export function through(place: Place, step: RepartitionStep): Place {
  const format = step.keyFormat
  const keys = { name: format?.name ?? MADE_KEYS.name, format, areScattered: false, placedBy: [step] }
  return place.add(step, { keys })
}

/** The place at which the stateful step `name` can run: this one, unless its keys are scattered. */
export function gathered(place: Place, name: string, how: Partial<RepartitionStep> = {}): Place {
  return place.traits.keys.areScattered ? through(place, repartitionStep(place, name, how)) : place
}

export function addRepartition(place: Place, name: string, options: RepartitionOptions<unknown>): Place {
  requireName(name, 'the first argument of repartition, which names its topic,')
  requireOptions(options, ['partitions', 'key'], `repartition ${name}`)
  const { partitions, key } = options
  if (partitions !== undefined && !(Number.isInteger(partitions) && partitions > 0)) {
    throw invalidTopology(`the partitions of ${name} must be a whole number above 0`)
  }
  if (key !== undefined) requireWritable(key, `the key of ${name}`)
  return through(place, repartitionStep(place, name, { partitions, keyFormat: key, needsKey: false }))
}
