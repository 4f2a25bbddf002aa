import { type Disk, SORTED_KEY_BYTES } from './disk.ts'
import { storeStart } from './key.ts'
import { compareSpans, Span } from './span.ts'

const sought = new Span()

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
    const highest = new Span()
    this.#disk.walk(storeStart(store), storeStart(store + 1), true, (key) => {
      const { bytes, start, end } = sortedPart(key)
      highest.set(Buffer.from(bytes.subarray(start, end)), 0, end - start)
      return false
    })
    return highest
  }
}

function sortedPart(key: Span): Span {
  return sought.within(key, key.start, Math.min(key.end, key.start + SORTED_KEY_BYTES))
}
