import type { Windowed } from '../../dsl/window-kinds.ts'
import type { WindowStep } from '../../dsl/window-step.ts'
import type { Chain } from '../chain.ts'
import { type Context, type Forward, LATE } from '../context.ts'
import { retimed, type Trace } from '../trace.ts'

/** A window that has closed. If sending it throws, this is what the dead letter keeps. */
export interface Final extends Windowed<unknown> {
  value: unknown
  time: number
}

/** The three outputs of a windowed step. Each leaves the step as the running one. */
export class Results {
  readonly step: string
  readonly hasFinals: boolean
  readonly #context: Context
  readonly #updates: Forward | undefined
  readonly #finals: Forward
  readonly #late: Forward | undefined

  constructor({ name, next, branches: [finals, late], time }: WindowStep, context: Context, chain: Chain) {
    this.step = `window ${name}`
    this.hasFinals = time.waits
    this.#context = context
    this.#updates = next.length > 0 ? chain(next) : undefined
    this.#finals = chain(finals)
    this.#late = late.length > 0 ? chain(late) : undefined
  }

  update(total: unknown, window: Windowed<unknown>, time: number, meta: Trace): void {
    if (this.#updates === undefined) return
    this.#updates(total, window, retimed(meta, time))
    this.#context.step = this.step
  }

  readonly final = (final: Final | null, trace: Trace): void => {
    if (final === null) return
    const { key, start, end, value, time } = final
    this.#finals(value, { key, start, end }, retimed(trace, time))
  }

  /** Keeps a record that has missed these windows, of the `all` that it belongs to. */
  late(value: unknown, missed: Windowed<unknown>[], all: number, meta: Trace): void {
    if (this.#late === undefined) {
      const which =
        missed.length === all
          ? 'its window'
          : `${missed.length} of its ${all} windows, and counts in the rest`
      const times = `the record's time is ${meta.time}, and event time had reached ${meta.seen}`
      const message = `${times}: it is too late for ${which}. Raise the grace, or take late() into a step`
      this.#context.refuse({ code: LATE, message })
      return
    }
    for (const window of missed) this.#late(value, window, meta)
    this.#context.step = this.step
  }
}
