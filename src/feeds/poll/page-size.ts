const FIRST_SIZE = 100
/** After a failure at some size, so many pages must succeed before that size is tried again. */
const PAGES_TO_FORGET = 50

/** How many items to ask for. It doubles while full pages come quickly, and halves after a slow or failed one. */
export class PageSize {
  size: number
  readonly #least: number
  readonly #most: number
  #pagesToWait = 0
  #failedAt = Number.POSITIVE_INFINITY

  constructor(least: number, most: number) {
    this.#least = least
    this.#most = most
    this.size = Math.max(least, Math.min(FIRST_SIZE, most))
  }

  /** `strain` is the share that the page took of the time that it may take. */
  succeeded(items: number, strain: number): void {
    if (--this.#pagesToWait <= 0) this.#failedAt = Number.POSITIVE_INFINITY
    const larger = Math.min(2 * this.size, this.#most)
    if (strain > 1 / 2) this.#halve()
    else if (strain < 1 / 8 && items >= this.size && larger < this.#failedAt) this.size = larger
  }

  /** The size may be the cause, as where a server has a limit. Failures in a row are more likely an outage. */
  failed(): void {
    const isFirst = this.#pagesToWait < PAGES_TO_FORGET
    this.#failedAt = isFirst ? this.size : Math.max(this.#failedAt, this.size)
    this.#pagesToWait = PAGES_TO_FORGET
    this.#halve()
  }

  #halve(): void {
    this.size = Math.max(Math.floor(this.size / 2), this.#least)
  }
}
