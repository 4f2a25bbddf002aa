import type { Halt } from '../error.ts'
import { InputQueue, type QueueBudget } from '../pressure/input-queue.ts'
import type { Inbox, InputBatch, Log, ReadRequest, RecordCursor, Subscription } from './ports/log.ts'

/** One partition of one topic, from the log's fetches to the task's next record. */
export class Input implements Inbox {
  /** Every record below this offset has been processed. */
  offset: number
  readonly #queue: InputQueue
  readonly #subscription: Subscription
  readonly #arrived: () => void
  #cursor: RecordCursor | undefined
  #batch: InputBatch | undefined
  #fetched: number
  #end: number
  #halt: Halt | undefined

  constructor(log: Log, request: ReadRequest, budget: QueueBudget, arrived: () => void) {
    this.offset = this.#fetched = this.#end = request.offset
    this.#arrived = arrived
    this.#queue = new InputQueue(budget, () => this.#subscription.wake())
    this.#subscription = log.read(request, this)
  }

  /** Offsets between here and the end of the partition, as of the last fetch. */
  get lag(): number {
    return this.#end - this.offset
  }

  /**
   * Moves to the next record, if one has been fetched. The caller sets `offset` once it has processed it.
   * Throws the log's halt after the last record that came before it.
   */
  next(): RecordCursor | undefined {
    return this.#cursor?.next() ? this.#cursor : this.#nextBatch()
  }

  hasRoom(): boolean {
    return this.#queue.hasRoom()
  }

  push(batches: InputBatch[], next: number, end: number): void {
    for (const batch of batches) this.#queue.push(batch)
    this.#end = end
    if (next === this.#fetched) return
    this.#fetched = next
    this.#arrived()
  }

  fail(halt: Halt): void {
    this.#halt = halt
    this.#arrived()
  }

  close(): void {
    this.#subscription.close()
    this.#queue.close()
  }

  #nextBatch(): RecordCursor | undefined {
    this.#cursor = undefined
    for (;;) {
      this.offset = Math.max(this.offset, this.#batch?.nextOffset ?? 0)
      this.#batch?.release()
      this.#batch = this.#queue.shift()
      if (this.#batch === undefined) break
      const cursor = this.#batch.open(this.offset)
      if (!cursor.next()) continue
      this.#cursor = cursor
      return cursor
    }
    this.offset = this.#fetched
    if (this.#halt) throw this.#halt
    return undefined
  }
}
