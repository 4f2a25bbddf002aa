import { MillraceError } from '../error.ts'
import { Cache } from '../state/cache.ts'
import type { Disk } from '../state/disk.ts'
import { keyText } from '../state/key.ts'
import { afterPrefix, keyPart, TIME_PART_LENGTH } from '../state/key-parts.ts'
import { Store } from '../state/store.ts'
import { type QueryableStore, userKeyOf } from './layouts.ts'
import type { StateEntry, StateQuery } from './query.ts'

/** The cache keeps what is read through it, so a long scan empties it this often. */
const ENTRIES_PER_GENERATION = 4096

/** An entry, after the text of its key in the store, by which entries are ordered. */
export type Found = [text: string, entry: Omit<StateEntry, 'task'>]

/** The entries of one store that a query asks for. */
export class Selection {
  /** The store's id in the plan. */
  readonly id: number
  readonly #store: QueryableStore
  readonly #from: string
  readonly #to: string | undefined
  readonly #since: number
  readonly #until: number
  #last: string | undefined

  constructor(store: QueryableStore, id: number, { key, from, to, since, until }: StateQuery) {
    if (key !== undefined && (from ?? to) !== undefined) throw invalidQuery('give a key or a range, not both')
    if ((since ?? until) !== undefined && store.windowOf === undefined)
      throw invalidQuery(`store ${store.spec.name} has no windows, so leave out since and until`)
    this.id = id
    this.#store = store
    this.#since = since ?? -Infinity
    this.#until = until ?? Infinity
    const textOf = store.keyAt === 'first' ? keyPart : keyText
    if (key === undefined) {
      this.#from = from === undefined ? '' : textOf(from)
      this.#to = to === undefined ? undefined : textOf(to)
    } else {
      this.#from = textOf(key)
      this.#to = store.keyAt === 'first' ? afterPrefix(this.#from) : `${this.#from}\0`
    }
  }

  /** Says that entries after this key of the store will not be needed. */
  endAt(text: string): void {
    this.#last = text
  }

  /** Judges by the key alone. */
  mayHave(text: string): boolean {
    if (this.#last !== undefined && text > this.#last) return false
    const part = this.#store.keyAt === 'last' ? text.slice(TIME_PART_LENGTH) : text
    return part >= this.#from && (this.#to === undefined || part < this.#to)
  }

  /** In the store's order, with values upgraded to its version. The disk must not change meanwhile. */
  *read(disk: Disk): Generator<Found> {
    const layout = this.#store
    const cache = new Cache(disk)
    const store = new Store({ ...layout.spec, id: this.id, isOrdered: true }, cache)
    let seen = 0
    for (const text of this.#keysIn(store)) {
      const window = layout.windowOf?.(text, store.timeOf(text))
      if (window === undefined || (window.start >= this.#since && window.start < this.#until)) {
        const value = store.get(text)
        // `undefined` marks a delete whose time must be remembered.
        if (value !== undefined)
          yield [text, { key: userKeyOf(layout, text), ...(window && { window }), value }]
      }
      if (++seen % ENTRIES_PER_GENERATION === 0) cache.age()
    }
  }

  *#keysIn(store: Store): Generator<string> {
    if (this.#store.keyAt !== 'last') return yield* store.keys(this.#from, this.#to)
    for (let first = store.firstKey('', undefined); first !== undefined; ) {
      const end = first.slice(0, TIME_PART_LENGTH)
      const next = afterPrefix(end)!
      const { start } = this.#store.windowOf!(end, 0)
      if (start >= this.#until) return
      if (start >= this.#since)
        yield* store.keys(end + this.#from, this.#to === undefined ? next : end + this.#to)
      first = store.firstKey(next, undefined)
    }
  }
}

export function invalidQuery(message: string): MillraceError {
  return new MillraceError('QUERY_INVALID', message)
}
