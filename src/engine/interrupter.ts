/** Cuts short the waits of one waiter. A race with one lasting promise would keep every wait in memory. */
export class Interrupter {
  #interruption: { cause: unknown } | undefined
  #reject: ((cause: unknown) => void) | undefined

  get isInterrupted(): boolean {
    return this.#interruption !== undefined
  }

  /** The present wait and all later ones throw `cause`. What they waited for goes on unheard. */
  interrupt(cause: unknown): void {
    this.#interruption = { cause }
    this.#reject?.(cause)
  }

  async wait<T>(work: Promise<T>): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>()
    if (this.#interruption) reject(this.#interruption.cause)
    work.then(resolve, reject)
    this.#reject = reject
    try {
      return await promise
    } finally {
      this.#reject = undefined
    }
  }
}
