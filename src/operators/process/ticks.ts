import type { ProcessStep } from '../../dsl/process/step.ts'
import type { Store } from '../../state/store.ts'
import type { Agenda } from '../agenda.ts'
import type { Context } from '../context.ts'
import { BEFORE_TIME, type Trace } from '../trace.ts'

/**
 * A processor's punctuation. Ticks that are missed fire as one: on the wall clock the next is set from the
 * present, and in event time by the next record.
 */
export class Ticks implements Agenda<true> {
  readonly name: string
  readonly clock: Agenda['clock']
  readonly fire: (item: true, trace: Trace) => void
  notBefore = -Infinity
  readonly #context: Context
  readonly #store: Store
  readonly #everyMs: number
  /** Where the next tick's time is stored. No timer's entry starts like it. */
  readonly #entry: string
  /** When a tick that has never been stored is due. */
  readonly #unset: number

  constructor(
    context: Context,
    name: string,
    ticks: NonNullable<ProcessStep['ticks']>,
    run: (trace: Trace) => void,
  ) {
    this.name = `${name}::ticks`
    this.clock = ticks.clock === 'wall' ? 'wall' : 'idle'
    this.fire = (_, trace) => run(trace)
    this.#context = context
    this.#store = context.store(`${name}::ids`)
    this.#everyMs = ticks.everyMs
    this.#entry = `!${ticks.clock} ${ticks.everyMs}`
    this.#unset = ticks.clock === 'wall' ? this.#after(context.clock.now()) : Infinity
    context.schedule(this)
  }

  /** For each record. The first of all is followed by a tick, as in Kafka Streams. */
  saw({ time, seen }: Trace): void {
    if (this.clock === 'wall' || this.#store.has(this.#entry)) return
    const due = this.#after(seen === BEFORE_TIME ? time - this.#everyMs : seen)
    this.#store.put(this.#entry, due)
    this.notBefore = Math.min(this.notBefore, due)
  }

  refresh(): void {
    this.notBefore = (this.#store.get(this.#entry) as number | null) ?? this.#unset
  }

  take(): true {
    this.#store.put(this.#entry, this.clock === 'wall' ? this.#after(this.#context.clock.now()) : null)
    return true
  }

  #after(time: number): number {
    return (Math.floor(time / this.#everyMs) + 1) * this.#everyMs
  }
}
