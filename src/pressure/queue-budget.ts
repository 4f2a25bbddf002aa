/**
 * `live` is input for a partition that has caught up, `held` for one that a rate limit or its own trouble
 * keeps slow, and `backlog` all the rest.
 */
export type Traffic = 'live' | 'held' | 'backlog'

const TRAFFIC: Traffic[] = ['live', 'held', 'backlog']

/** More than the fetches that can be under way when the budget fills, so that those shut no live input out. */
const LIVE_BYTES = 12 * 1024 * 1024

/**
 * The bytes that a worker's queues may hold together. Up to the mark, whoever asks first gets them. Half of
 * the rest is kept for held partitions and half for the others, so that neither can starve the other. Live
 * input is mostly a few records, and has an allowance beyond the limit.
 */
export class QueueBudget {
  used = 0
  /** How often a queue has begun to refuse input, for its own limits or for this. */
  refusals = 0
  readonly limit: number
  readonly #mark: number
  #held = 0
  readonly #refused = {
    live: new Set<() => void>(),
    held: new Set<() => void>(),
    backlog: new Set<() => void>(),
  }

  constructor(limit: number, pauseShare: number) {
    this.limit = limit
    this.#mark = limit * pauseShare
  }

  /** If there is no room, `wake` is called once there is. */
  hasRoom(traffic: Traffic, wake: () => void): boolean {
    if (this.#admits(traffic)) return true
    this.#refused[traffic].add(wake)
    return false
  }

  take(traffic: Traffic, bytes: number): void {
    this.used += bytes
    if (traffic === 'held') this.#held += bytes
  }

  free(traffic: Traffic, bytes: number): void {
    this.take(traffic, -bytes)
    for (const each of TRAFFIC) {
      const refused = this.#refused[each]
      if (refused.size === 0 || !this.#admits(each)) continue
      this.#refused[each] = new Set()
      for (const wake of refused) wake()
    }
  }

  #admits(traffic: Traffic): boolean {
    if (traffic === 'live') return this.used < this.limit + LIVE_BYTES
    const own = traffic === 'held' ? this.#held : this.used - this.#held
    return this.used < this.#mark || own < (this.limit - this.#mark) / 2
  }
}
