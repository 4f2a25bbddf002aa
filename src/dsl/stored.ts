import { checkVersioning, type Versioning } from '../state/versioning.ts'
import { requireName, requireOptions } from './argument.ts'
import { type Duration, durationMs } from './duration.ts'
import type { Node, StoreSpec } from './graph.ts'
import type { Place } from './place.ts'

/** How a step keeps its values. */
export interface StoreOptions extends Partial<Versioning> {
  /** Deletes a key, downstream too, once event time is this far past its last update. */
  ttl?: Duration
}

export const STORE_OPTIONS: string[] = ['ttl', 'version', 'migrate']

/** A step that keeps one value for each key. */
export interface Stored extends Node {
  name: string
  ttlMs: number | undefined
}

export function requireStepName(name: unknown, kind: string): void {
  requireName(name, `the first argument of ${kind}, which names its state,`)
}

export function storeAt(place: Place, name: string, kind: string, versioning?: Versioning): StoreSpec {
  return { name, kind, keyFormat: place.traits.keys.name, versioning }
}

/** The store behind `context.timers(name)`. */
export function timerStore(name: string): StoreSpec {
  return { name, kind: 'timers', keyFormat: 'time', isOrdered: true }
}

/** Those that a `VersionedStore` needs beside the one with its name. */
export function historyStores({ name, keyFormat, versioning }: StoreSpec): StoreSpec[] {
  const history = { name: `${name}:history`, kind: 'history', keyFormat, versioning, isOrdered: true }
  return [history, timerStore(`${name}:pruning`)]
}

export function versioningOf(name: string, options: Partial<Versioning>): Versioning | undefined {
  const { version, migrate } = options
  if (version === undefined && migrate === undefined) return undefined
  const versioning = { version: version ?? 1, migrate: migrate ?? {} }
  checkVersioning(name, versioning)
  return versioning
}

export function stored(place: Place, kind: string, name: string, options: StoreOptions): Stored {
  requireOptions(options, STORE_OPTIONS, `${kind} ${name}`)
  const stores = [storeAt(place, name, kind, versioningOf(name, options))]
  if (options.ttl === undefined) return { name, ttlMs: undefined, stores, next: [] }
  const ttlMs = durationMs(options.ttl, `the ttl of ${name}`)
  stores.push(timerStore(`${name}:expiry`))
  return { name, ttlMs, stores, time: { waits: true, spanMs: 0 }, next: [] }
}
