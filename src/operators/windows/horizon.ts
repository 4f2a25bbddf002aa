import type { WindowStep } from '../../dsl/window-step.ts'
import type { Store } from '../../state/store.ts'
import type { Context } from '../context.ts'
import type { Trace } from '../trace.ts'

const MARK = 'closed through'

/**
 * Says which windows are open. It also stores the last end that has been closed: after a deploy with more
 * grace, such a window would otherwise start again from nothing, and overwrite its own total.
 */
export class Horizon {
  readonly #store: Store
  readonly #closesAfterMs: number
  /** Read once, since what this code closes later is closed by its own grace too. */
  #closedBefore: number | undefined

  constructor({ name, closesAfterMs }: WindowStep, context: Context) {
    this.#store = context.store(`${name}:horizon`)
    this.#closesAfterMs = closesAfterMs
  }

  /** The earliest end of a window that is open to this record. */
  openFrom({ seen }: Trace): number {
    this.#closedBefore ??= this.#store.timeOf(MARK)
    return Math.max(seen - this.#closesAfterMs, this.#closedBefore) + 1
  }

  closeThrough(end: number): void {
    if (end > this.#store.timeOf(MARK)) this.#store.put(MARK, true, end)
  }
}
