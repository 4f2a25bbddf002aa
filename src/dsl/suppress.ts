import { type Versioning, versioningOfPart } from '../state/versioning.ts'
import { requireOptions } from './argument.ts'
import { durationMs } from './duration.ts'
import type { Node } from './graph.ts'
import type { Place } from './place.ts'
import { requireStepName, storeAt, timerStore, versioningOf } from './stored.ts'

/** Holds a table's updates back, and sends only the last of each key. */
export interface SuppressStep extends Node {
  kind: 'suppress'
  name: string
  limitMs: number
}

/** A key's last update, which may be a tombstone, and when it is sent. */
export type Held = [due: number, value: unknown]

export function addSuppress(place: Place, name: string, limit: unknown, options: Partial<Versioning>): Place {
  requireStepName(name, 'suppress')
  requireOptions(options, ['version', 'migrate'], `suppress ${name}`)
  const limitMs = durationMs(limit, `the time limit of ${name}`)
  const ofValues = versioningOf(name, options)
  const versioning = ofValues && versioningOfPart<Held>(ofValues, ([due, value], step) => [due, step(value)])
  const stores = [storeAt(place, name, 'suppress', versioning), timerStore(`${name}:due`)]
  return place.add(
    { kind: 'suppress', name, limitMs, stores, time: { waits: true, spanMs: limitMs }, next: [] },
    { delayMs: place.traits.delayMs + limitMs },
  )
}
