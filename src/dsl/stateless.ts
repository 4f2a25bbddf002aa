import { invalidTopology, requireCallback } from './argument.ts'
import type { Node, Untyped } from './graph.ts'
import { MADE_KEYS, type Place } from './place.ts'
import type { Step } from './step.ts'

/** `nullable` says whether the callback sees tombstones. Otherwise they pass it by. */
export interface FilterStep extends Node {
  kind: 'filter'
  predicate: Untyped
  nullable: boolean
  /** A table's row that fails the test is deleted downstream, where a stream's record is dropped. */
  ofTable: boolean
}

/** A tombstone that the callback does not see passes by a step that keeps the key, and ends at any other. */
export interface MapStep extends Node {
  kind: 'mapValues' | 'flatMapValues' | 'peek' | 'map' | 'flatMap' | 'selectKey'
  map: Untyped
  nullable: boolean
}

/** `next` takes the records that pass no test. */
export interface SplitStep extends Node {
  kind: 'split'
  tests: Untyped[]
  branches: Step[][]
  nullable: boolean
}

export function addFilter(place: Place, predicate: unknown, ofTable: boolean): Place {
  requireCallback(predicate, 'the test of filter')
  const { nullable } = place.traits
  return place.add({ kind: 'filter', predicate: predicate as Untyped, nullable, ofTable, next: [] })
}

export function addMap(place: Place, kind: MapStep['kind'], map: unknown): Place {
  requireCallback(map, `the callback of ${kind}`)
  const { nullable, keys } = place.traits
  const keepsKeys = kind === 'mapValues' || kind === 'flatMapValues' || kind === 'peek'
  const keepsValues = kind === 'peek' || kind === 'selectKey'
  return place.add(
    { kind, map: map as Untyped, nullable, next: [] },
    { keys: keepsKeys ? keys : MADE_KEYS, nullable: nullable && keepsValues },
  )
}

/** Gives the place of each branch by its name, and that of the other records as `rest`. */
export function addSplit(place: Place, tests: unknown): [string, Place][] {
  const named = typeof tests === 'object' && tests !== null ? Object.entries(tests) : []
  if (named.length === 0) throw invalidTopology('split needs its branches: { name: (value) => boolean }')
  for (const [name, test] of named) {
    // An object lists whole numbers first, whatever the order in which they were written.
    if (name === 'rest' || /^\d+$/.test(name)) throw invalidTopology(`a branch cannot be named "${name}"`)
    requireCallback(test, `the test of branch ${name}`)
  }
  const step: SplitStep = {
    kind: 'split',
    tests: named.map(([, test]) => test),
    branches: named.map(() => []),
    nullable: place.traits.nullable,
    next: [],
  }
  const branches = named.map(([name], index): [string, Place] => [name, place.at(step.branches[index]!)])
  return [...branches, ['rest', place.add(step)]]
}
