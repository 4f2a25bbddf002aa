import type { Meta } from '../../dsl/graph.ts'

/** Where a processor's context finds what changes from one callback to the next. */
export interface Lender {
  key(): unknown
  meta(): Meta
  now(): number
  state(): unknown
  setState(state: unknown): void
}

/** The properties of a processor's context. As accessors of each task's own object, V8 would look them up slowly. */
export class LentContext {
  readonly #lender: Lender

  constructor(lender: Lender) {
    this.#lender = lender
  }

  get key(): unknown {
    return this.#lender.key()
  }

  get meta(): Meta {
    return this.#lender.meta()
  }

  get time(): number {
    return this.meta.time
  }

  get now(): number {
    return this.#lender.now()
  }

  get state(): unknown {
    return this.#lender.state()
  }

  set state(state: unknown) {
    this.#lender.setState(state)
  }
}
