import { BEFORE_TIME } from '../../operators/trace.ts'
import type { PlannedStage } from '../deployment.ts'
import type { SavedTime, TaskRow } from '../ports/ledger.ts'
import { addMark, clearSum, type Mark, noMark } from './mark.ts'
import { Upstream } from './upstream.ts'

/** The `quietUntil` of input that has ended for good. */
export const FOREVER: number = Number.MAX_SAFE_INTEGER

/** What a task's inputs say of event time: its sources by their records, and its repartitions by their marks. */
export class EventTime {
  // A field that starts as a double is changed in place. One that starts undefined costs an allocation each time.
  /** The highest time of a record from its sources. */
  own: number = BEFORE_TIME
  /** When that record, or a later one, was taken. */
  ownAt: number = BEFORE_TIME
  /** The wall-clock time up to which its sources are known to have nothing more, if they are idle. */
  quietUntil: number = BEFORE_TIME
  /** Everything that was due before this has fired. It never goes back. */
  reached: number = BEFORE_TIME
  /** The same for the steps behind a backlog, and for the tasks downstream. Unfinished work keeps it back. */
  held: number
  /** By topic. */
  readonly upstreams = new Map<string, Upstream>()
  readonly #hasOwn: boolean
  readonly #all: Upstream[] = []
  /** Without those that bring the task's own records back. */
  readonly #forward: Upstream[] = []
  readonly #awaited: Upstream[] = []
  readonly #reading = noMark()
  #ownSoft = BEFORE_TIME

  constructor({ inputs, writers, usesTime }: PlannedStage, row: TaskRow, now: number) {
    const { streamTime, schedule, positions } = row
    const saved = schedule?.time
    this.own = saved?.own ?? (streamTime < 0 ? BEFORE_TIME : Math.min(streamTime, Math.floor(now)))
    this.ownAt = saved?.ownAt ?? now
    this.reached = saved?.reached ?? BEFORE_TIME
    this.held = saved?.held ?? this.reached
    this.#hasOwn = inputs.some(({ source, isTimed }) => source && isTimed)
    for (const { topic, repartition, isTimed, isBack, hearsLevel } of inputs) {
      if (!repartition || !((usesTime && isTimed) || hearsLevel)) continue
      // A topic with fewer partitions than the stage has tasks tells the other tasks nothing.
      if (positions[topic] === undefined) continue
      const upstream = new Upstream(writers.get(topic)!, saved?.marks[topic])
      this.upstreams.set(topic, upstream)
      if (hearsLevel) this.#awaited.push(upstream)
      if (isTimed) this.#all.push(upstream)
      if (isTimed && !isBack) this.#forward.push(upstream)
    }
  }

  /** Whether the tasks upstream that say so have all been caught up. */
  get isUpstreamLevel(): boolean {
    return this.#awaited.every(({ sum }) => sum.isLevel)
  }

  get hasBackInputs(): boolean {
    return this.#forward.length < this.#all.length
  }

  /** For each record of a source that moves time, once its unit is kept. */
  saw(time: number, now: number): void {
    if (time > this.own) this.own = time
    this.ownAt = now
    this.quietUntil = BEFORE_TIME
  }

  /** Lets time pass as the wall clock has since the last record, or by `passedMs`. */
  quiet(until: number, passedMs = until - this.ownAt): void {
    this.quietUntil = Math.floor(until)
    this.#ownSoft = this.own + Math.floor(passedMs)
  }

  /** How far the inputs let time go. Valid until the next call. */
  read(withBackInputs: boolean): Mark {
    const sum = clearSum(this.#reading)
    for (const upstream of withBackInputs ? this.#all : this.#forward) addMark(sum, upstream.sum)
    // A source with lag is waited for record by record, so it bounds only the time that passes on quiet input.
    sum.time = Math.min(sum.bound, Math.max(sum.time, this.own))
    if (this.#hasOwn) sum.bound = Math.min(sum.bound, Math.max(this.own, this.quietUntil))
    const ownSoft = this.quietUntil === BEFORE_TIME ? this.own : this.#ownSoft
    sum.soft = Math.min(sum.bound, Math.max(sum.soft, ownSoft))
    return sum
  }

  save(): SavedTime {
    const { own, ownAt, quietUntil, reached, held } = this
    const marks = Object.fromEntries(this.upstreams.entries().map(([topic, each]) => [topic, each.save()]))
    return { own, ownAt: Math.floor(ownAt), quietUntil, reached, held, marks }
  }
}
