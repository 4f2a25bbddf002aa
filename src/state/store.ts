import type { Cache } from './cache.ts'
import { ValueCodec } from './value-codec.ts'

/** One named key-value store of a task. Keys come from `keyText`. Only bytes are kept, so values are copies. */
export class Store {
  readonly #id: number
  readonly #cache: Cache
  readonly #codec = new ValueCodec()

  constructor(id: number, cache: Cache) {
    this.#id = id
    this.#cache = cache
  }

  /** `null` where the key has no value. */
  get(key: string): unknown {
    return this.#codec.decode(this.#cache.get(this.#id, key))
  }

  /** The value as this store would give it back. */
  copy(value: unknown): unknown {
    return this.#codec.decode(this.#codec.encode(value))
  }

  /** `null` deletes. */
  put(key: string, value: unknown): void {
    this.#cache.put(this.#id, key, this.#codec.encode(value))
  }
}
