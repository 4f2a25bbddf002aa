import { LRUCache } from 'lru-cache'
import { NotReady, Trouble } from '../../error.ts'

const MAX_ENTRIES = 1000
const MAX_SIZE = 16 * 1024 * 1024
/** How long a failure that is the record's fault is repeated without asking again. */
const FAILURE_MS = 10_000

type Outcome<V> = { value: V } | { error: unknown; until?: number }

/** Gives a synchronous caller what has to be fetched, by throwing `NotReady` until it is there. */
export class Lookups<K extends string | number, V extends { size: number }> {
  readonly #load: (key: K) => Promise<V>
  readonly #known = new LRUCache<K, Outcome<V>>({ max: MAX_ENTRIES, maxSize: MAX_SIZE })
  readonly #loading = new Map<K, Promise<void>>()

  /** `size` is the length of the text that a value was made from. */
  constructor(load: (key: K) => Promise<V>) {
    this.#load = load
  }

  get(key: K): V {
    const outcome = this.#known.get(key)
    if (outcome && 'value' in outcome) return outcome.value
    if (outcome) {
      // Counted from its first use, so that the record which waited for it always meets it.
      outcome.until ??= performance.now() + FAILURE_MS
      if (performance.now() < outcome.until) throw outcome.error
    }
    throw new NotReady(
      `Waiting for the schema registry (${key}).`,
      this.#loading.get(key) ?? this.#start(key),
    )
  }

  #start(key: K): Promise<void> {
    const loading = this.#settle(key).finally(() => this.#loading.delete(key))
    // The caller may have gone, and a rejection without a handler would end the process.
    loading.catch(() => {})
    this.#loading.set(key, loading)
    return loading
  }

  async #settle(key: K): Promise<void> {
    try {
      const value = await this.#load(key)
      this.#known.set(key, { value }, { size: Math.min(value.size + 1, MAX_SIZE) })
    } catch (error) {
      if (error instanceof Trouble) throw error
      this.#known.set(key, { error }, { size: 1 })
    }
  }
}
