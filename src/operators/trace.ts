import type { Meta } from '../dsl/graph.ts'

/** The time before any record. Unlike an infinity, it survives JSON and Postgres. */
export const BEFORE_TIME: number = Number.MIN_SAFE_INTEGER

/** What operators know of the running unit. */
export interface Trace extends Meta {
  /**
   * The event time by which it is judged late: the highest that its own source partition had reached before it,
   * and never less than the time up to which the task's agendas have fired.
   */
  readonly seen: number
  /** The key as it was read, for a step that comes straight after the source. */
  keyBytes?(): Buffer
}

/** The same unit, for a result that has another time. */
export function retimed(trace: Trace, time: number): Trace {
  return time === trace.time ? trace : new Retimed(trace, time)
}

class Retimed implements Trace {
  // Only declared, or each would first be defined as undefined.
  declare readonly time: number
  declare readonly seen: number
  declare readonly topic: string
  declare readonly partition: number
  declare readonly offset: number
  readonly #of: Trace

  constructor(of: Trace, time: number) {
    this.time = time
    this.seen = of.seen
    this.topic = of.topic
    this.partition = of.partition
    this.offset = of.offset
    this.#of = of
  }

  get headers(): Meta['headers'] {
    return this.#of.headers
  }
}
