import type { Outlet } from './ports/output.ts'
import type { Task } from './task.ts'

/**
 * Deletes what a worker's tasks have read of repartition topics. It stays one round behind the ledger, so that
 * a failover of Postgres that loses the last commits still finds their records.
 */
export class Purger {
  readonly #outlet: Outlet
  /** Offsets by topic and partition, as of the last round. */
  #confirmed = new Map<string, Map<number, number>>()
  readonly #noted = new WeakMap<object, number>()

  constructor(outlet: Outlet) {
    this.#outlet = outlet
  }

  async purge(tasks: readonly Task[]): Promise<void> {
    const due = this.#confirmed
    this.#confirmed = new Map()
    for (const { heads, confirmed } of tasks) {
      for (const head of heads.filter(({ of }) => of.repartition)) {
        const { topic } = head.of
        const { offset } = confirmed.positions[topic]!
        if (this.#noted.get(head) === offset) continue
        this.#noted.set(head, offset)
        this.#confirmed.set(
          topic,
          (this.#confirmed.get(topic) ?? new Map()).set(head.request.partition, offset),
        )
      }
    }
    for (const [topic, offsets] of due) await this.#outlet.purge(topic, offsets)
  }
}
