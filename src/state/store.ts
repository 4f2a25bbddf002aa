import type { Cache } from './cache.ts'
import type { KeyIndex } from './key-index.ts'
import type { Span } from './span.ts'
import { NO_TIME, restamped, timeOf, ValueCodec, versionOf } from './value-codec.ts'
import { upgrade, type Versioning } from './versioning.ts'

export { NO_TIME }

export interface StoreOptions {
  id: number
  name: string
  /** Whether its keys can be scanned. That costs a sorted copy of the cached ones. */
  isOrdered?: boolean | undefined
  versioning?: Versioning | undefined
}

/**
 * One named key-value store of a task. Keys come from `keyText`, or are made of key parts. Only bytes are
 * kept, so values are copies. A range is `[from, to)` in string order, and has no end if `to` is undefined.
 */
export class Store {
  /** The time that was put with the value that `get` last gave, or `NO_TIME`, which is before any other. */
  lastTime: number = NO_TIME
  readonly #id: number
  readonly #name: string
  readonly #cache: Cache
  readonly #codec: ValueCodec
  readonly #versioning: Versioning | undefined
  readonly #index: KeyIndex | undefined

  constructor({ id, name, isOrdered, versioning }: StoreOptions, cache: Cache) {
    this.#id = id
    this.#name = name
    this.#cache = cache
    this.#codec = new ValueCodec(versioning?.version)
    this.#versioning = versioning
    this.#index = isOrdered ? cache.order(id) : undefined
  }

  /**
   * `null` where the key has no value. A value of an earlier version is upgraded each time, until it is put.
   * Here and in `put`, a `prefix` stands before the key. That saves joining the two, a tenth of a windowed record.
   */
  get(key: string, prefix = ''): unknown {
    return this.#valueOf(this.#cache.get(this.#id, key, prefix))
  }

  /** As `get`, for a key that will hardly be read again. It takes no room in the cache. */
  peek(key: string, prefix: string): unknown {
    return this.#valueOf(this.#cache.peek(this.#id, key, prefix))
  }

  /** Says that no key with this prefix has a value, which spares lookups under it the disk for a while. */
  begin(prefix: string): void {
    this.#cache.begin(this.#id, prefix)
  }

  has(key: string): boolean {
    return this.#cache.get(this.#id, key).length > 0
  }

  /** What `lastTime` would be after `get`, with no value decoded. */
  timeOf(key: string): number {
    return timeOf(this.#cache.get(this.#id, key))
  }

  /** The value as this store would give it back. */
  copy(value: unknown): unknown {
    return this.#codec.decode(this.#codec.encode(value))
  }

  /** `null` deletes, with a time too. `undefined` is kept like a value, and is never migrated. */
  put(key: string, value: unknown, time?: number, prefix = ''): void {
    const codec = this.#codec
    this.#cache.put(
      this.#id,
      key,
      time === undefined ? codec.encode(value) : codec.encodeWithTime(value, time),
      prefix,
    )
  }

  /** Changes the time of a value that was put with one, and decodes nothing. Returns whether there is such a value. */
  restamp(key: string, time: number): boolean {
    const bytes = this.#cache.get(this.#id, key)
    if (timeOf(bytes) === NO_TIME) return false
    this.#cache.put(this.#id, key, restamped(bytes, time))
    return true
  }

  /** Says that a record's key, which is a new object, stands for the key that was last put. */
  alias(key: object): void {
    this.#cache.alias(key)
  }

  firstKey(from: string, to: string | undefined): string | undefined {
    return this.#ordered().first(from, to, true)
  }

  lastKey(from: string, to: string | undefined): string | undefined {
    return this.#ordered().last(from, to)
  }

  /** Ascending. Each step looks for the key after the last, so it sees what has been put and deleted since. */
  *keys(from: string, to: string | undefined): Generator<string, void> {
    const index = this.#ordered()
    for (let key = index.first(from, to, true); key !== undefined; key = index.first(key, to, false))
      yield key
  }

  #valueOf(bytes: Span): unknown {
    this.lastTime = timeOf(bytes)
    const value = this.#codec.decode(bytes)
    const versioning = this.#versioning
    if (versioning === undefined || value === null || versionOf(bytes) === versioning.version) return value
    return this.copy(upgrade(this.#name, versioning, value, versionOf(bytes)))
  }

  #ordered(): KeyIndex {
    if (this.#index === undefined) throw new TypeError(`store ${this.#name} is not ordered`)
    return this.#index
  }
}
