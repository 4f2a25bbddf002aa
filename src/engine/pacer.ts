import { RateLimit } from '../pressure/rate-limit.ts'
import type { Clock } from './ports/clock.ts'
import type { Allowance } from './runner.ts'
import type { Task } from './task.ts'

/** Steps tasks within their sources' rates. A worker has the part of a rate that it has of the partitions. */
export class Pacer {
  /** By topic, in place of the sources' own. */
  rates: ReadonlyMap<string, number> = new Map()
  readonly #clock: Clock
  readonly #limits = new Map<string, RateLimit>()
  /** The limits that have held a task back since the loop last asked. */
  readonly #spent = new Set<RateLimit>()

  constructor(clock: Clock) {
    this.#clock = clock
  }

  follow(tasks: readonly Task[]): void {
    const limited = tasks.flatMap(({ heads }) => heads).filter(({ of }) => of.source?.rate !== undefined)
    for (const [topic, sharers] of Map.groupBy(limited, ({ of }) => of.topic)) {
      const { of, request } = sharers[0]!
      const limit = this.#limits.get(topic) ?? new RateLimit()
      this.#limits.set(topic, limit)
      limit.set(
        this.#clock.now(),
        ((this.rates.get(topic) ?? of.source!.rate!) * sharers.length) / request.topic.partitions,
      )
    }
  }

  step(task: Task, deadline: number, allowance: Allowance): boolean {
    if (this.#limits.size === 0) return task.step(deadline, allowance)
    const grants = task.heads.flatMap((head) => {
      const limit = this.#limits.get(head.of.topic)
      if (limit === undefined) return []
      head.quota = limit.allowance(this.#clock.now())
      if (head.quota === 0) this.#spent.add(limit)
      return { head, limit, quota: head.quota }
    })
    const worked = task.step(deadline, allowance)
    for (const { head, limit, quota } of grants) limit.take(quota - head.quota)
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
