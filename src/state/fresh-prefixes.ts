/** In one store and generation. In a backlog, windows come and go without filling the cache, so it may never age. */
const MOST_PREFIXES = 4096

/**
 * Prefixes whose keys all got their values within the cache's two generations, so that the disk has nothing to
 * add to those. They age with the cache. To forget one costs only lookups.
 */
export class FreshPrefixes {
  // By store.
  #young: (Set<string> | undefined)[] = []
  #old: (Set<string> | undefined)[] = []

  add(store: number, prefix: string): void {
    this.#young[store] ??= new Set()
    const prefixes = this.#young[store]
    if (prefixes.size === MOST_PREFIXES) prefixes.clear()
    prefixes.add(prefix)
  }

  isYoung(store: number, prefix: string): boolean {
    return this.#young[store]?.has(prefix) ?? false
  }

  isOld(store: number, prefix: string): boolean {
    return this.#old[store]?.has(prefix) ?? false
  }

  age(): void {
    this.#old = this.#young
    this.#young = []
  }
}
