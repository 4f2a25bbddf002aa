import type { Versioning } from '../../state/versioning.ts'
import type { Duration } from '../duration.ts'

/** Values by key. Each read gives a copy, so a changed value must be put again. */
export interface KeyValueStore<K, V> {
  get(key: K): V | undefined
  put(key: K, value: V): void
  delete(key: K): void
  /** The entries from one key up to another, which is left out, in key order. An end that is not given is open. */
  range(from?: K, to?: K): IteratorObject<[K, V], undefined>
  /** The entries whose key starts with this text, or with these items if keys are arrays. */
  prefix(
    prefix: K extends readonly unknown[] ? readonly unknown[] : string,
  ): IteratorObject<[K, V], undefined>
}

/** Values by key and time, in epoch milliseconds. */
export interface WindowStore<K, V> {
  get(key: K, time: number): V | undefined
  put(key: K, time: number, value: V): void
  delete(key: K, time: number): void
  /** A key's entries from one time up to another, which is left out, oldest first. */
  range(key: K, from?: number, to?: number): IteratorObject<[time: number, V], undefined>
}

/** Both ends belong to it. */
export interface Session {
  start: number
  end: number
}

/** Values by key and session. */
export interface SessionStore<K, V> {
  put(key: K, session: Session, value: V): void
  delete(key: K, session: Session): void
  /** A key's sessions that have a moment between these two, both included, in the order of their ends. */
  touching(key: K, from?: number, to?: number): IteratorObject<[Session, V], undefined>
}

/** Each key's values over time. */
export interface VersionedStore<K, V> {
  /** The latest version, or the one that held at a time. A time before the history throws. */
  get(key: K, asOf?: number): { value: V; time: number } | undefined
  /** A time before the history throws. */
  put(key: K, value: V, time: number): void
  delete(key: K, time: number): void
}

/** What a processor is given for a store that it declares. */
export interface StoreDeclaration<Handle = unknown> extends Partial<Versioning> {
  readonly kind: 'key-value' | 'window' | 'session' | 'versioned'
  readonly keep?: Duration
  /** Only its type is used. */
  readonly handle?: Handle
}

/** For how long in event time an entry is kept, after its time or its end. */
export interface KeepOptions extends Partial<Versioning> {
  keep: Duration
}

/** Declares a store of a processor, with range and prefix scans. */
export function keyValueStore<K, V>(
  options: Partial<Versioning> = {},
): StoreDeclaration<KeyValueStore<K, V>> {
  return { ...options, kind: 'key-value' }
}

/** Declares a store of a processor whose entries have a time. */
export function windowStore<K, V>(options: KeepOptions): StoreDeclaration<WindowStore<K, V>> {
  return { ...options, kind: 'window' }
}

/** Declares a store of a processor whose entries have a start and an end. */
export function sessionStore<K, V>(options: KeepOptions): StoreDeclaration<SessionStore<K, V>> {
  return { ...options, kind: 'session' }
}

/** Declares a store of a processor that keeps earlier values for `keep`, and the latest for good. */
export function versionedStore<K, V>(options: KeepOptions): StoreDeclaration<VersionedStore<K, V>> {
  return { ...options, kind: 'versioned' }
}
