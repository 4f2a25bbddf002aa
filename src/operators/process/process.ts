import { durationMs } from '../../dsl/duration.ts'
import type { KeyContext, Outputs, Stores, TimerClock } from '../../dsl/process/processor.ts'
import type { ProcessStep } from '../../dsl/process/step.ts'
import { MillraceError } from '../../error.ts'
import { keyText } from '../../state/key.ts'
import type { Store } from '../../state/store.ts'
import type { Context, Forward } from '../context.ts'
import { requireKey, returned, settled } from '../result.ts'
import type { Trace } from '../trace.ts'
import { Guard } from './guard.ts'
import { KeyTimers } from './key-timers.ts'
import { type Lender, LentContext } from './lent-context.ts'
import { openStore } from './stores.ts'
import { Ticks } from './ticks.ts'

type UserContext = KeyContext<unknown, unknown, Outputs, Stores>

export function process(node: ProcessStep, context: Context, outputs: Forward[]): Forward {
  const run = new ProcessorRun(node, context, outputs)
  const { processor, nullable, ticks } = node
  const ticker =
    ticks &&
    new Ticks(context, node.name, ticks, (trace) =>
      run.call(null, trace, (lent) => processor.punctuate!.run(lent as never)),
    )
  return (value, key, meta) => {
    if (value === null && !nullable) return
    ticker?.saw(meta)
    run.call(key, meta, (lent) => processor.onRecord(value, lent))
  }
}

/** Runs a processor's callbacks, one at a time, and then carries out what each has asked for. */
class ProcessorRun {
  readonly #node: ProcessStep
  readonly #context: Context
  readonly #step: string
  readonly #guard: Guard
  readonly #states: Store
  readonly #timers: KeyTimers | undefined
  readonly #lent: UserContext
  #key: unknown
  #meta!: Trace
  /** `undefined` until it is read, and `null` once it has been cleared. */
  #state: unknown
  /** They wait for the callback's end, so that it cannot catch what a later step throws. */
  #emitted: [Forward, key: unknown, value: unknown][] = []

  constructor(node: ProcessStep, context: Context, outputs: Forward[]) {
    const { name, processor } = node
    this.#node = node
    this.#context = context
    this.#step = `process ${name}`
    this.#guard = new Guard(this.#step)
    this.#states = context.store(name)
    if (processor.onTimer) {
      this.#timers = new KeyTimers(context, name, (id, key, trace) =>
        this.call(key, trace, (lent) => processor.onTimer!(id, lent)),
      )
    }
    this.#lent = this.#lend(outputs)
  }

  call(key: unknown, meta: Trace, callback: (context: UserContext) => unknown): void {
    this.#context.step = this.#step
    this.#key = key
    this.#meta = meta
    this.#state = undefined
    const emitted = this.#emitted.length > 0 ? [] : this.#emitted
    this.#emitted = emitted
    this.#guard.run(() => settled(callback(this.#lent), this.#step))
    if (this.#state !== undefined) this.#states.put(keyText(key), this.#state)
    for (const [forward, key, value] of emitted) forward(value, key, meta)
  }

  #lend(outputs: Forward[]): UserContext {
    const guard = this.#guard
    const { declared, outputs: declaredOutputs } = this.#node
    const stores = declared.map((store) => [
      store.field,
      guard.lendAll(openStore(store, this.#context, () => this.#meta.seen)),
    ])
    const emit = declaredOutputs.map(({ field, hasOwnKeys }, index) => {
      const send = (key: unknown, value: unknown): void => {
        this.#emitted.push([outputs[index]!, this.#copy(key), this.#copy(value)])
      }
      return [field, guard.lend(hasOwnKeys ? send : (value) => send(this.#key, value))]
    })
    const methods = {
      stores: Object.fromEntries(stores),
      emit: Object.fromEntries(emit),
      clearState: guard.lend(() => this.#setState(null)),
      setTimer: guard.lend<Parameters<UserContext['setTimer']>, void>((id, when, clock = 'event') =>
        this.#timersFor(id).set(this.#key, id, this.#dueOf(when, clock), clock),
      ),
      cancelTimer: guard.lend((id: string) => this.#timersFor(id).cancel(this.#key, id)),
    }
    const lender: Lender = {
      key: () => this.#key,
      meta: () => this.#meta,
      now: () => Math.floor(this.#context.clock.now()),
      state: guard.lend(() => this.#getState()),
      setState: guard.lend((state) => this.#setState(returned(state, this.#step))),
    }
    return Object.assign(new LentContext(lender), methods) as UserContext
  }

  #copy(value: unknown): unknown {
    if (value === undefined)
      throw new MillraceError('EMIT_INVALID', `${this.#step} emitted undefined: give a value, or null`)
    return typeof value === 'object' ? this.#states.copy(value) : value
  }

  #getState(): unknown {
    requireKey(this.#key, `the state of ${this.#step}`)
    if (this.#state === undefined) this.#state = this.#states.get(keyText(this.#key))
    // `initial` may return one shared object.
    this.#state ??= this.#states.copy(settled(this.#node.processor.state?.initial() ?? null, this.#step))
    return this.#state
  }

  #setState(state: unknown): void {
    requireKey(this.#key, `the state of ${this.#step}`)
    this.#state = state
  }

  #timersFor(id: unknown): KeyTimers {
    requireKey(this.#key, `a timer of ${this.#step}`)
    if (this.#timers !== undefined && typeof id === 'string') return this.#timers
    throw new MillraceError(
      'TIMER_INVALID',
      `a timer of ${this.#step} needs an id that is a string, and onTimer`,
    )
  }

  #dueOf(when: unknown, clock: TimerClock): number {
    if (clock !== 'event' && clock !== 'wall')
      throw new MillraceError('TIMER_INVALID', "a timer's clock is 'event' or 'wall'")
    const from = clock === 'wall' ? Math.floor(this.#context.clock.now()) : this.#meta.time
    const due = typeof when === 'string' ? from + durationMs(when, 'the time of a timer', 0) : Number(when)
    if (Number.isSafeInteger(due)) return due
    throw new MillraceError(
      'TIMER_INVALID',
      'a timer needs a duration, a valid Date or whole epoch milliseconds',
    )
  }
}
