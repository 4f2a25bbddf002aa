import { timePart } from '../../state/key-parts.ts'
import type { Store } from '../../state/store.ts'
import type { Grid } from './grid.ts'

/** A power of two. */
const SLOTS = 64

interface Bounds {
  window: number
  start: number
  end: number
  /** Of its keys in the store. */
  prefix: string
}

/** The bounds of the windows that records have lately fallen in. */
export class RecentBounds {
  readonly #grid: Grid
  readonly #store: Store
  readonly #slots = new Array<Bounds | undefined>(SLOTS).fill(undefined)
  /** No key in the store has a prefix after this. */
  #highest: string | undefined

  constructor(grid: Grid, store: Store) {
    this.#grid = grid
    this.#store = store
  }

  of(window: number): Bounds {
    const bounds = this.#slots[window & (SLOTS - 1)]
    return bounds?.window === window ? bounds : this.#learn(window)
  }

  #learn(window: number): Bounds {
    const end = this.#grid.endOf(window)
    const bounds = { window, start: this.#grid.startOf(window), end, prefix: timePart(end) }
    this.#slots[window & (SLOTS - 1)] = bounds
    this.#highest ??= this.#store.lastKey('', undefined) ?? ''
    if (bounds.prefix > this.#highest) {
      this.#highest = bounds.prefix
      this.#store.begin(bounds.prefix)
    }
    return bounds
  }
}
