/** The timestamps at which one input's open batch and its commit in flight begin. */
export class Uncommitted {
  #open: number | undefined
  #sealed: number | undefined

  get oldestAt(): number | undefined {
    return this.#sealed ?? this.#open
  }

  /** For the first record of each fetched batch. Kafka gives -1 for one that has no timestamp. */
  took(timestamp: number): void {
    if (timestamp >= 0) this.#open ??= timestamp
  }

  /** `next` is where the next batch begins, if that is in the middle of a fetched one. */
  seal(next: number | undefined): void {
    this.#sealed = this.#open
    this.#open = undefined
    if (next !== undefined) this.took(next)
  }

  /** Gives the timestamp at which the commit began, if it had a record. */
  confirm(): number | undefined {
    const sealed = this.#sealed
    this.#sealed = undefined
    return sealed
  }
}
