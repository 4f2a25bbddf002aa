import { Halt, MillraceError, messageOf, Trouble } from '../error.ts'
import { type Forward, LATE } from '../operators/context.ts'
import type { OpenBatch } from './open-batch.ts'
import type { SourceRecord } from './ports/sink.ts'
import type { Head, Outcomes } from './read/head.ts'
import { RecordMeta } from './record-meta.ts'
import type { TaskContext } from './task-context.ts'
import type { EventTime } from './time/event-time.ts'

/** The steps of a unit: it runs, is undone if it threw, and is then kept, if only as a dead letter. */
export class Units {
  readonly #context: TaskContext
  readonly #batch: OpenBatch
  readonly #time: EventTime

  constructor(context: TaskContext, batch: OpenBatch, time: EventTime) {
    this.#context = context
    this.#batch = batch
    this.#time = time
  }

  /** Whether `keep` must be told where the running unit came from. */
  needsOrigin(): boolean {
    return this.#context.traced || this.#context.refusals.length > 0
  }

  /**
   * Gives how `work` has ended, or nothing if it threw. It is then undone, and only a refusal is left of it.
   * `Trouble` and `Halt` leave nothing, and are thrown on.
   */
  attempt<Subject>(work: (subject: Subject) => void, subject: Subject): keyof Outcomes | undefined {
    try {
      work(subject)
    } catch (error) {
      this.#undo(error)
      return undefined
    }
    const { refusals, effects } = this.#context
    if (refusals.length > 0) return refusals.every(({ code }) => code === LATE) ? 'late' : 'dead'
    return effects > 0 ? 'processed' : 'filtered'
  }

  /** The work of a head's record. */
  readonly run = (head: Head, forward: Forward = head.forward): void => {
    const context = this.#context
    const time = this.#time
    const seen = Math.max(time.reached, head.of.source === undefined ? head.seen : time.own)
    context.running = head
    try {
      if (head.failure !== undefined) {
        context.step = head.failure.step
        throw head.failure.error
      }
      const meta = new RecordMeta(head.of.topic, context.partition, head.time, seen, head.record!)
      if (head.value !== undefined) forward(head.value, head.key, meta)
    } catch (error) {
      head.reload()
      throw error
    }
    if (head.movesTime) time.saw(head.time, context.now)
  }

  keep(origin: SourceRecord | undefined): void {
    const context = this.#context
    if (origin !== undefined)
      for (const cause of context.refusals.splice(0)) this.#batch.addDeadLetter(origin, cause)
    this.#batch.keep(context.traced ? origin : undefined)
    context.nextUnit()
  }

  #undo(error: unknown): void {
    const context = this.#context
    this.#batch.undo()
    context.refusals.length = 0
    context.nextUnit()
    if (error instanceof Trouble || error instanceof Halt) throw error
    context.refuse({
      code: error instanceof MillraceError ? error.code : 'CALLBACK_THREW',
      message: messageOf(error),
    })
  }
}
