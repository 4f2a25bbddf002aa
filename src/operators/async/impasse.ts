import { Halt } from '../../error.ts'
import { DOWN_AT } from './breaker.ts'
import type { Call } from './call.ts'
import type { Failure } from './failure.ts'

const PATIENCE_MINUTES = 5

/** Notices that a few calls go on failing with nothing to tell whether their records or the service are at fault. */
export class Impasse {
  readonly #calls = new Set<Call>()
  #since = 0
  #until = 0

  failed(call: Call, { blames }: Failure, now: number): void {
    if (blames !== 'unknown') {
      this.clear()
      return
    }
    if (this.#calls.size === 0) this.#since = now
    if (this.#calls.size < DOWN_AT) this.#calls.add(call)
    this.#until = now
  }

  clear(): void {
    this.#calls.clear()
  }

  /** What ends a run that has no more input to decide by, once the impasse has lasted. */
  haltFor(step: string): Halt | undefined {
    const { size } = this.#calls
    if (size === 0 || size === DOWN_AT || this.#until - this.#since < PATIENCE_MINUTES * 60_000)
      return undefined
    return new Halt(
      'CALLS_UNDECIDED',
      `the last calls of ${step} have failed for ${PATIENCE_MINUTES} minutes, and no later record shows whether they or ` +
        'the service are at fault. They stay pending for the next run. Give the step an onError that says which',
    )
  }
}
