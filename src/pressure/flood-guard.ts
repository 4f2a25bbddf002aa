import type { PressureSettings } from './settings.ts'

/** The input of one batch: so many units, which took the sum of the task's offsets from `from` to `to`. */
export interface Stretch {
  from: number
  to: number
  records: number
}

/** An earlier halt, by a batch that ended at `offset`. */
export interface EarlierFlood {
  offset: number
  /** Whether an operator has let it through. */
  isWaived: boolean
}

/** Watches one task's dead letters for a flood. They are given as their units' distinct indexes in the batch, in order. */
export class FloodGuard {
  readonly #share: number
  readonly #count: number
  readonly #limit: number
  /** The last dead letters' places in the count of records. Offsets would not do: compaction leaves gaps. */
  #places: number[] = []
  #records = 0
  /** A flood that was let through goes on until the count of records passes this without one. */
  #waivedUntil = 0

  constructor({ floodShare, floodCount }: Pick<PressureSettings, 'floodShare' | 'floodCount'>) {
    this.#share = floodShare
    this.#count = floodCount
    this.#limit = Math.ceil(floodShare * floodCount)
  }

  /** Whether the batch must not be committed. */
  refuses(stretch: Stretch, dead: number[], earlier: EarlierFlood | undefined): boolean {
    if (dead.length === 0 || this.#records < this.#waivedUntil) return false
    if (earlier !== undefined && stretch.from < earlier.offset) {
      if (earlier.isWaived) return false
      // A restart has forgotten the count. Else each one would let another part of the flood through.
      if (dead.length >= this.#share * stretch.records) return true
    }
    return this.#isFlood(this.#placesWith(dead))
  }

  committed(stretch: Stretch, dead: number[], earlier: EarlierFlood | undefined): void {
    if (dead.length > 0) {
      const places = this.#placesWith(dead)
      const isWaived = earlier?.isWaived && stretch.from < earlier.offset
      if (isWaived || this.#isFlood(places)) this.#waivedUntil = places.at(-1)! + this.#count
      this.#places = places.slice(Math.max(0, places.length - this.#limit + 1))
    }
    this.#records += stretch.records
  }

  #placesWith(dead: number[]): number[] {
    return this.#places.concat(dead.map((index) => this.#records + index))
  }

  #isFlood(places: number[]): boolean {
    const before = this.#limit - 1
    return places.some((place, index) => index >= before && place - places[index - before]! < this.#count)
  }
}
