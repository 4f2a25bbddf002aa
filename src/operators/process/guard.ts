import { Halt, MillraceError, Trouble } from '../../error.ts'

/** Stands between a processor's callbacks and their task. */
export class Guard {
  readonly #step: string
  #isOpen = false
  #trouble: Trouble | Halt | undefined

  constructor(step: string) {
    this.#step = step
  }

  /** Runs a callback. Trouble that it has met is thrown on even if it was caught, or it would go on as if a key had no state. */
  run(callback: () => void): void {
    this.#isOpen = true
    this.#trouble = undefined
    try {
      callback()
    } catch (error) {
      throw this.#trouble ?? error
    } finally {
      this.#isOpen = false
    }
    if (this.#trouble !== undefined) throw this.#trouble
  }

  /** Wraps what a callback may call. */
  lend<Args extends unknown[], R>(action: (...args: Args) => R): (...args: Args) => R {
    return (...args) => {
      if (!this.#isOpen) {
        throw new MillraceError(
          'CONTEXT_CLOSED',
          `the context of ${this.#step} was used after its callback had returned`,
        )
      }
      try {
        return action(...args)
      } catch (error) {
        if (error instanceof Trouble || error instanceof Halt) this.#trouble = error
        throw error
      }
    }
  }

  /** The same for each method of a store, and for each step of its scans. */
  lendAll<Handle extends object>(handle: Handle): Handle {
    const lent = Object.entries(handle).map(([name, method]) => [
      name,
      this.lend((...args: unknown[]) => {
        const result = method(...args)
        return result instanceof Iterator ? Iterator.from({ next: this.lend(() => result.next()) }) : result
      }),
    ])
    return Object.fromEntries(lent)
  }
}
