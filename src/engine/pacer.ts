import { RateLimit } from '../pressure/rate-limit.ts'
import type { Clock } from './ports/clock.ts'
import type { Allowance, Task } from './task.ts'

/** Steps tasks within their sources' rates. A worker has the part of a rate that it has of the partitions. */
export class Pacer {
  readonly #clock: Clock
  readonly #limits = new Map<string, RateLimit>()
  /** The limits that have held a task back since the loop last asked. */
  readonly #spent = new Set<RateLimit>()

  constructor(clock: Clock) {
    this.#clock = clock
  }

  follow(tasks: readonly Task[]): void {
    const limited = tasks.filter(({ stage }) => stage.source.rate !== undefined)
    for (const [topic, sharers] of Map.groupBy(limited, ({ stage }) => stage.source.topic)) {
      const { source, plan } = sharers[0]!.stage
      const limit = this.#limits.get(topic) ?? new RateLimit()
      this.#limits.set(topic, limit)
      limit.set(this.#clock.now(), (source.rate! * sharers.length) / plan.partitions)
    }
  }

  step(task: Task, deadline: number, { bytes, records }: Allowance): boolean {
    const limit = this.#limits.get(task.stage.source.topic)
    if (limit === undefined) return task.step(deadline, { bytes, records })
    const allowed = limit.allowance(this.#clock.now())
    if (allowed === 0) this.#spent.add(limit)
    const before = task.batchRecords
    const worked = task.step(deadline, { bytes, records: Math.min(records, allowed) })
    limit.take(task.batchRecords - before)
    return worked
  }

  /** How long the loop may sleep before a task that was held back can go on. */
  sleepMs(): number {
    let ms = Infinity
    for (const limit of this.#spent) ms = Math.min(ms, Math.ceil(limit.waitMs(this.#clock.now())))
    this.#spent.clear()
    return ms
  }
}
