import type { Clock } from '../engine/ports/clock.ts'
import type { Destination, TopicLimits } from '../engine/ports/output.ts'
import type { OutputLog } from './ports.ts'

const REFRESH_MS = 10_000

/** Keeps one set of limits for each topic, so that a change to them reaches the tasks that are running. */
export class Destinations {
  readonly #log: OutputLog
  readonly #clock: Clock
  readonly #limits = new Map<string, TopicLimits>()
  #refreshAt: number

  constructor(log: OutputLog, clock: Clock) {
    this.#log = log
    this.#clock = clock
    this.#refreshAt = clock.now() + REFRESH_MS
  }

  async lookUp(topic: string): Promise<Destination> {
    const destination = await this.#log.destination(topic)
    const limits = Object.assign(this.#limits.get(topic) ?? {}, destination.limits)
    this.#limits.set(topic, limits)
    return { ...destination, limits }
  }

  /** Looks the limits up again if they are old. Trouble with a topic is the publisher's to report. */
  refresh(): void {
    if (this.#clock.now() < this.#refreshAt) return
    this.#refreshAt = this.#clock.now() + REFRESH_MS
    for (const topic of this.#limits.keys()) this.lookUp(topic).catch(() => {})
  }
}
