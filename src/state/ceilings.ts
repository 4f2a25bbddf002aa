import { type Disk, sortedPart } from './disk.ts'
import { storeStart } from './key.ts'
import { compareSpans, Span } from './span.ts'

/**
 * The highest key of each store on a disk, as of the first question about it. A new timer, window or serial
 * number lies above that, and needs no lookup there.
 */
export class Ceilings {
  readonly #disk: Disk
  /** By store. Only as many bytes as the disk sorts by. */
  readonly #highest: (Span | undefined)[] = []

  constructor(disk: Disk) {
    this.#disk = disk
  }

  isAbove(store: number, key: Span): boolean {
    this.#highest[store] ??= this.#read(store)
    return compareSpans(sortedPart(key), this.#highest[store]) > 0
  }

  #read(store: number): Span {
    let highest = new Span()
    this.#disk.walk(storeStart(store), storeStart(store + 1), true, (key) => {
      highest = new Span(sortedPart(key).copy())
      return false
    })
    return highest
  }
}
