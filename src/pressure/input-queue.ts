import type { InputBatch } from '../engine/ports/log.ts'

/** Enough to work on while the next fetch is on its way. */
const PARTITION_BYTES = 2 * 1024 * 1024
const PARTITION_RECORDS = 100_000
/** The heap that a queued batch takes beside its bytes. */
const BATCH_BYTES = 256

/** The bytes that a worker's queues may hold together. */
export class QueueBudget {
  readonly #limit: number
  readonly #refused = new Set<() => void>()
  #used = 0

  constructor(limit: number) {
    this.#limit = limit
  }

  /** If there is no room, `wake` is called once there is. */
  hasRoom(wake: () => void): boolean {
    if (this.#used < this.#limit) return true
    this.#refused.add(wake)
    return false
  }

  add(bytes: number): void {
    this.#used += bytes
    if (this.#used >= this.#limit || this.#refused.size === 0) return
    const refused = [...this.#refused]
    this.#refused.clear()
    for (const wake of refused) wake()
  }
}

/** One partition's fetched batches. The limits stop the next fetch: what has been fetched is always taken. */
export class InputQueue {
  readonly #budget: QueueBudget
  readonly #wake: () => void
  #batches: InputBatch[] = []
  #head = 0
  #bytes = 0
  #records = 0

  /** `wake` is called when there is room again. */
  constructor(budget: QueueBudget, wake: () => void) {
    this.#budget = budget
    this.#wake = wake
  }

  hasRoom(): boolean {
    return !this.#isFull() && this.#budget.hasRoom(this.#wake)
  }

  push(batch: InputBatch): void {
    this.#batches.push(batch)
    this.#count(batch, 1)
  }

  shift(): InputBatch | undefined {
    const batch = this.#batches[this.#head]
    if (batch === undefined) return undefined
    // `Array.shift` is linear in a long array. This lets go of taken batches at a constant cost for each.
    if (++this.#head * 8 >= this.#batches.length) {
      this.#batches = this.#batches.slice(this.#head)
      this.#head = 0
    }
    const wasFull = this.#isFull()
    this.#count(batch, -1)
    if (wasFull && !this.#isFull()) this.#wake()
    return batch
  }

  /** Gives its share of the budget back. */
  close(): void {
    this.#batches = []
    this.#budget.add(-this.#bytes)
    this.#bytes = 0
  }

  #isFull(): boolean {
    return this.#bytes >= PARTITION_BYTES || this.#records >= PARTITION_RECORDS
  }

  #count(batch: InputBatch, sign: number): void {
    const bytes = sign * (batch.size + BATCH_BYTES)
    this.#bytes += bytes
    this.#records += sign * batch.records
    this.#budget.add(bytes)
  }
}
