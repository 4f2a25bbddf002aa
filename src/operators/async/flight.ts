import type { MapAsyncStep } from '../../dsl/map-async.ts'
import { MillraceError } from '../../error.ts'
import { ValueCodec } from '../../state/value-codec.ts'
import { returned } from '../result.ts'
import type { Call } from './call.ts'
import { type CallInput, stepNameOf } from './call-input.ts'
import type { Caller } from './caller.ts'

/** How an attempt has ended. A result that cannot be used is no fault of the service. */
export type Landing = { outcome: Buffer | MillraceError } | { error: unknown }

const codec = new ValueCodec()

/** One attempt at a call. It has its place in the pool until its promise settles or it times out. */
export class Flight {
  readonly caller: Caller
  readonly call: Call
  /** By the count of the step's `Suspicion`. */
  readonly began: number
  readonly deadline: number
  /** Lets the call of the same key go that a reopened task has for it. */
  release: (() => void) | undefined
  readonly #controller = new AbortController()

  constructor(caller: Caller, call: Call, began: number, deadline: number) {
    this.caller = caller
    this.call = call
    this.began = began
    this.deadline = deadline
  }

  /** Never rejects. */
  async run(step: MapAsyncStep): Promise<Landing> {
    const { call: callback } = step
    try {
      const { value, key, meta, id } = codec.fromBuffer(this.call.input) as CallInput
      const attempt = {
        signal: this.#controller.signal,
        idempotencyKey: id!,
        attempt: this.call.failures + 1,
      }
      return { outcome: outcomeOf(await callback(value, key, Object.assign(meta, attempt)), step) }
    } catch (error) {
      return { error }
    }
  }

  abort(reason: Error): void {
    this.#controller.abort(reason)
  }
}

/** A result is copied at once, since it waits for its task, and its unit may have to run again. */
function outcomeOf(result: unknown, step: MapAsyncStep): Buffer | MillraceError {
  try {
    return codec.toBuffer(returned(result, stepNameOf(step)))
  } catch (error) {
    if (error instanceof MillraceError) return error
    throw error
  }
}
