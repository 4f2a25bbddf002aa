import type { Lossy } from '../dsl/graph.ts'
import type { Halt } from '../error.ts'
import { type Gap, InputQueue, type QueueLimits } from '../pressure/input-queue.ts'
import type { QueueBudget } from '../pressure/queue-budget.ts'
import type { Meter } from './figures/meter.ts'
import { Uncommitted } from './figures/uncommitted.ts'
import type { Clock } from './ports/clock.ts'
import type { Inbox, InputBatch, Log, ReadRequest, RecordCursor, Subscription } from './ports/log.ts'

/** After so much input, `next` gives nothing once. So its caller looks at its limits between large records. */
const BREAK_BYTES = 1024 * 1024

/** What an input gets from its worker. */
export interface InputHost {
  log: Log
  clock: Clock
  meter?: Meter | undefined
  budget: QueueBudget
  settings: QueueLimits
  /** Tells the worker's loop that there is work. */
  wake: () => void
}

/** One partition of one topic, from the log's fetches to the task's next record. */
export class Input implements Inbox {
  /** Every record below this offset has been processed or dropped. */
  offset: number
  /** How many of those were dropped. The caller may reset it. */
  dropped = 0
  /** Whether `next` last found nothing fetched. */
  isDry = true
  readonly queue: InputQueue
  readonly uncommitted = new Uncommitted()
  readonly #request: ReadRequest
  readonly #host: InputHost
  readonly #lossy: Lossy | undefined
  readonly #subscription: Subscription
  #cursor: RecordCursor | undefined
  /** In place of `#cursor` for a batch that is sampled, which keeps that test off the path of other records. */
  #sampled: RecordCursor | undefined
  #batch: InputBatch | undefined
  #bytesSinceBreak = 0
  #fetched: number
  #end: number
  #halt: Halt | undefined
  #isShedding = false
  /** Whether nothing has come since `next` found it dry. A table is asked before each record of its stream. */
  #isStill = false
  /** The first batch may start below `offset`, so that its count of records is not one of drops. */
  #hasBegun = false

  constructor(request: ReadRequest, lossy: Lossy | undefined, host: InputHost) {
    this.offset = this.#fetched = this.#end = request.offset
    this.#request = request
    this.#host = host
    this.#lossy = lossy
    this.queue = new InputQueue(host.budget, host.settings, () => this.#subscription.wake())
    this.#subscription = host.log.read(request, this)
  }

  /** Offsets between here and the end of the partition, as of the last fetch. */
  get lag(): number {
    return this.#end - this.offset
  }

  /**
   * Moves to the next record. The caller sets `offset` once it has processed it. Unless `isDry`, a call that
   * gives nothing is only a break. Throws the log's halt after the last record that came before it.
   */
  next(): RecordCursor | undefined {
    return this.nextInBatch() ?? (this.#isStill ? undefined : this.#nextBatch())
  }

  /** The same, if that record is in the batch of the last. Until `next` is called, the bytes of both stay. */
  nextInBatch(): RecordCursor | undefined {
    return this.#cursor?.next() ? this.#cursor : undefined
  }

  /** A lossy source sheds from when it overflows under pressure, until the pressure and its backlog are gone. */
  press(isPressed: boolean): void {
    if (this.#lossy === undefined || !this.#hasBegun) return
    const wasShedding = this.#isShedding
    this.#isShedding = (isPressed || wasShedding) && (this.queue.isPaused || !this.queue.isLevel)
    if (this.#isShedding && this.hasRoom()) this.#subscription.wake()
  }

  hasRoom(): boolean {
    return this.queue.hasRoom() || this.#overflows()
  }

  push(batches: InputBatch[], next: number, end: number, fetchMs?: number): void {
    this.#host.meter?.fetched(this.#request.topic.name, batches, fetchMs)
    this.#isStill = false
    const { queue } = this
    const { bytes } = queue
    const overflows = this.#overflows()
    if (overflows && this.#lossy === 'drop-newest') queue.dropNewest(batches)
    else queue.push(batches, this.#host.clock.now())
    if (overflows && this.#lossy === 'drop-oldest') queue.dropOldest(bytes)
    const isNews = next !== this.#fetched || queue.isLevel !== next >= end
    queue.isLevel = next >= end
    this.#end = end
    if (!isNews) return
    this.#fetched = next
    this.#host.wake()
  }

  fail(halt: Halt): void {
    this.#halt = halt
    this.#isStill = false
    this.#host.wake()
  }

  seal(): void {
    this.uncommitted.seal(this.#cursor?.timestamp)
  }

  close(): void {
    this.#subscription.close()
    this.queue.close()
  }

  /** Whether it fetches on although the queue is full, and drops as much as comes. */
  #overflows(): boolean {
    return (
      this.#isShedding && typeof this.#lossy === 'string' && this.queue.bytes > 0 && !this.queue.hasRoom()
    )
  }

  #nextBatch(): RecordCursor | undefined {
    this.#cursor = undefined
    this.isDry = false
    for (;;) {
      const sampled = this.#nextSampled()
      if (sampled !== undefined) return sampled
      if (this.#bytesSinceBreak >= BREAK_BYTES) {
        this.#bytesSinceBreak = 0
        return undefined
      }
      const cursor = this.#openBatch()
      if (cursor === undefined) break
      if (this.#isShedding && typeof this.#lossy === 'object') this.#sampled = cursor
      else if (cursor.next()) {
        this.#cursor = cursor
        this.uncommitted.took(cursor.timestamp)
        return cursor
      }
    }
    this.#pass(this.queue.takeGap())
    this.offset = this.#fetched
    this.isDry = true
    if (this.#halt) throw this.#halt
    this.#isStill = true
    return undefined
  }

  #openBatch(): RecordCursor | undefined {
    this.offset = Math.max(this.offset, this.#batch?.nextOffset ?? 0)
    this.#batch?.release()
    const queued = this.queue.shift()
    this.#batch = queued?.batch
    if (queued === undefined) return undefined
    this.#hasBegun = true
    this.#host.meter?.observe('queueMs', this.#host.clock.now() - queued.fetchedAt)
    this.#pass(queued.gap)
    const cursor = queued.batch.open(this.offset)
    this.#bytesSinceBreak += cursor.bytes.length
    return cursor
  }

  #nextSampled(): RecordCursor | undefined {
    const cursor = this.#sampled
    if (cursor === undefined) return undefined
    const { sample } = this.#lossy as { sample: number }
    while (cursor.next()) {
      if (this.#host.clock.random() < sample) return cursor
      this.#pass({ records: 1, next: cursor.offset + 1 })
    }
    this.#sampled = undefined
    return undefined
  }

  /** The count and the offset move together, so that a commit has both or neither. */
  #pass(gap: Gap | undefined): void {
    if (gap === undefined) return
    this.dropped += gap.records
    this.offset = gap.next
  }
}
