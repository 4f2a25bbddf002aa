import { BEFORE_TIME } from '../../operators/trace.ts'
import type { PlannedStage } from '../deployment.ts'
import type { Clock } from '../ports/clock.ts'
import type { Bounds, Log } from '../ports/log.ts'
import type { Head } from '../read/head.ts'
import { type EventTime, FOREVER } from './event-time.ts'
import type { Timetable } from './timetable.ts'

/** An idle task looks again after this part of its `idleAfter`, and at least this often. */
const LOOKS_PER_IDLE = 10
const MOST_PAUSE_MS = 5000
/** Each look sends a mark to every task downstream, so a stage with more tasks than this looks less often. */
const WIDE_STAGE = 32

/** Finds that a task's sources are idle. The last fetch does not show that, since Kafka may be away since. */
export class Quiet {
  readonly sources: Head[]
  readonly #time: EventTime
  readonly #timetable: Timetable
  readonly #idleAfterMs: number
  readonly #pauseMs: number
  readonly #sendsTime: boolean

  constructor({ inputs, links, plan }: PlannedStage, heads: Head[], time: EventTime, timetable: Timetable) {
    this.sources = heads.filter(({ of }) => of.source)
    this.#time = time
    this.#timetable = timetable
    this.#idleAfterMs = Math.max(
      ...inputs.map(({ source, isTimed }) => (isTimed && source?.idleAfterMs) || 0),
    )
    this.#sendsTime = links.some(({ sendsTime }) => sendsTime)
    const width = this.#sendsTime ? Math.ceil(plan.partitions / WIDE_STAGE) : 1
    this.#pauseMs = width * Math.min(MOST_PAUSE_MS, this.#idleAfterMs / LOOKS_PER_IDLE)
  }

  /** Whether the sources have been found idle, and all that this set free has fired. */
  get hasPassed(): boolean {
    return this.#time.quietUntil !== BEFORE_TIME && this.#timetable.isSettled
  }

  /**
   * Whether a run that began at `since` would leave results out if it ended before the sources are found idle: they
   * were idle by then, or they have never had a record and so hold back all time that others have made.
   */
  isNeeded(since: number, hasTimeBegun: boolean): boolean {
    if (!hasTimeBegun || this.#idleAfterMs === 0 || !this.#matters) return false
    return this.#isLongEnough(since) || (this.#sendsTime && this.#time.own === BEFORE_TIME)
  }

  /** Whether it is worth asking where the sources end. */
  isDue(now: number): boolean {
    if (!this.#matters || !this.#isLongEnough(now)) return false
    // Tasks ask at the same moments, and so share one request.
    return Math.floor(now / this.#pauseMs) > Math.floor(this.#time.quietUntil / this.#pauseMs)
  }

  /** `ends` were asked for at `at`. Returns whether time has passed. */
  note(at: number, ends: Map<string, Bounds[]>): boolean {
    const isLevel = ({ request, input }: Head): boolean =>
      input.offset >= (ends.get(request.topic.name)?.[request.partition]?.end ?? Infinity)
    if (!this.#isLongEnough(at) || !this.sources.every(isLevel)) return false
    this.#time.quiet(at)
    this.#timetable.isSettled = false
    return true
  }

  /** Treats the input as ended, and lets so much time pass. */
  end(passedMs: number): void {
    this.#time.quiet(FOREVER, passedMs)
    this.#timetable.isSettled = false
  }

  get #matters(): boolean {
    return this.#sendsTime || this.#timetable.awaitsIdle
  }

  #isLongEnough(now: number): boolean {
    return now - this.#time.ownAt >= this.#idleAfterMs
  }
}

/** Asks where the sources of the idle tasks end, once for each topic. Returns whether time has passed for any. */
export async function lookForQuiet(all: Quiet[], log: Log, clock: Clock): Promise<boolean> {
  const at = clock.now()
  const due = all.filter((quiet) => quiet.isDue(at))
  const topics = new Map(
    due.flatMap(({ sources }) => sources.map(({ request }) => [request.topic.name, request.topic])),
  )
  const ends = new Map<string, Bounds[]>()
  // With open transactions, since their records are on their way.
  for (const [name, topic] of topics) ends.set(name, await log.bounds(topic, true))
  return due.filter((quiet) => quiet.note(at, ends)).length > 0
}
