import { invalidTopology } from './argument.ts'
import type { Node } from './graph.ts'
import type { Place } from './place.ts'

/** The kind of the store in which held records wait. */
export const HELD_RECORDS = 'held records'

/** Takes no records. It gives its stage the store in which records wait behind a dead letter of their key. */
export interface HoldStep extends Node {
  kind: 'hold'
  name: string
}

/** The store has a name of its own, so that a deploy without the option cannot drop the records in it. */
export function addHold(place: Place, owner: string, onDeadLetter: unknown): void {
  if (onDeadLetter === undefined) return
  if (onDeadLetter !== 'hold-key')
    throw invalidTopology(`the onDeadLetter of ${owner} can only be 'hold-key'`)
  const name = `${owner}.held`
  place.end({
    kind: 'hold',
    name,
    stores: [{ name, kind: HELD_RECORDS, keyFormat: 'bytes', isOrdered: true }],
    next: [],
  })
}
