import type { InputBatch } from '../engine/ports/log.ts'
import type { QueueBudget, Traffic } from './queue-budget.ts'
import type { PressureSettings } from './settings.ts'

/** The heap that a queued batch takes beside its bytes. */
const BATCH_BYTES = 320

export type QueueLimits = Pick<
  PressureSettings,
  'partitionBytes' | 'partitionRecords' | 'pauseShare' | 'resumeShare' | 'maxWaitMs'
>

/** Consecutive records that a lossy source has dropped. Reading goes on at `next`. */
export interface Gap {
  records: number
  next: number
}

export interface Queued {
  batch: InputBatch
  /** What was dropped just before it. */
  gap: Gap | undefined
  traffic: Traffic
  fetchedAt: number
}

export interface QueueFigures {
  isLevel: boolean
  /** Whether any limit keeps it from fetching. */
  isPaused: boolean
  queuedRecords: number
  queuedBytes: number
  /** When its oldest record was fetched. */
  queuedAt: number | undefined
}

/** One partition's fetched batches. The limits stop the next fetch: what has been fetched is always taken. */
export class InputQueue {
  /** Whether its task is slow through no lack of input. */
  isHeld = false
  /** Whether the last fetch reached the end of the partition. */
  isLevel = false
  /** With the batch that is being read. */
  bytes = 0
  readonly #budget: QueueBudget
  readonly #limits: QueueLimits
  readonly #wake: () => void
  #waiting: Queued[] = []
  #head = 0
  #reading: Queued | undefined
  /** What was dropped after the last batch. */
  #gap: Gap | undefined
  #records = 0
  #isAboveMark = false
  #isOverdue = false
  #wasRefused = false
  #isAwaited = false

  /** `wake` is called when there is room again. */
  constructor(budget: QueueBudget, limits: QueueLimits, wake: () => void) {
    this.#budget = budget
    this.#limits = limits
    this.#wake = wake
  }

  /** Whether its own size or age keeps it from fetching. */
  get isPaused(): boolean {
    return this.#isAboveMark || this.#isOverdue
  }

  /** Whether it is empty, and other queues keep it from fetching. How far behind it is, is then unknown. */
  get isShutOut(): boolean {
    return this.#wasRefused && this.bytes === 0
  }

  get figures(): QueueFigures {
    return {
      isLevel: this.isLevel,
      isPaused: this.isPaused || this.#wasRefused,
      queuedRecords: this.#records,
      queuedBytes: this.bytes,
      queuedAt: (this.#reading ?? this.#waiting[this.#head])?.fetchedAt,
    }
  }

  hasRoom(): boolean {
    const hasRoom =
      this.#isAwaited || (!this.isPaused && this.#budget.hasRoom(this.#traffic(), this.#wakeIfRoom))
    if (!hasRoom && !this.#wasRefused) this.#budget.refusals++
    if (!hasRoom) this.#wasRefused = true
    return hasRoom
  }

  /** Lets an empty queue fetch once beyond the budget, which may be full of input that waits for this one. */
  insist(): void {
    if (this.#isAwaited) return
    this.#isAwaited = true
    this.#wakeIfRoom()
  }

  /** Brings the age rule up to date, and returns whether the oldest record has waited too long. */
  checkAge(now: number): boolean {
    const oldest = this.#reading ?? this.#waiting[this.#head]
    this.#isOverdue = oldest !== undefined && now - oldest.fetchedAt >= this.#limits.maxWaitMs
    this.#wakeIfRoom()
    return this.#isOverdue
  }

  push(batches: InputBatch[], fetchedAt: number): void {
    const traffic = this.#traffic()
    if (batches.length > 0) this.#isAwaited = false
    for (const batch of batches) {
      this.#waiting.push({ batch, gap: this.takeGap(), traffic, fetchedAt })
      this.bytes += sizeOf(batch)
      this.#records += batch.records
      this.#budget.take(traffic, sizeOf(batch))
    }
    this.#isAboveMark ||= this.#fullness() >= this.#limits.pauseShare
  }

  /** Gives the next batch. It takes up room until the next call. */
  shift(): Queued | undefined {
    const read = this.#reading
    this.#reading = this.#takeWaiting()
    if (this.#reading === undefined) this.#isOverdue = false
    if (read !== undefined) this.#free(read)
    return this.#reading
  }

  /** Leaves a gap in place of batches that have just been fetched. */
  dropNewest(batches: InputBatch[]): void {
    for (const batch of batches) this.#gap = widened(this.#gap, batch)
  }

  /** Drops waiting batches until the queue is down to `bytes`. The newest always stays. */
  dropOldest(bytes: number): void {
    while (this.bytes > bytes && this.#waiting.length - this.#head > 1) {
      const dropped = this.#takeWaiting()!
      this.#waiting[this.#head]!.gap = widened(dropped.gap, dropped.batch)
      this.#free(dropped)
    }
  }

  /** What was dropped after the last batch. */
  takeGap(): Gap | undefined {
    const gap = this.#gap
    this.#gap = undefined
    return gap
  }

  /** Gives its share of the budget back. */
  close(): void {
    this.#wasRefused = false
    while (this.shift() !== undefined);
  }

  readonly #wakeIfRoom = (): void => {
    if (!this.#wasRefused || !this.hasRoom()) return
    this.#wasRefused = false
    this.#wake()
  }

  #traffic(): Traffic {
    if (this.isHeld) return 'held'
    return this.isLevel && this.bytes === 0 ? 'live' : 'backlog'
  }

  #fullness(): number {
    return Math.max(this.bytes / this.#limits.partitionBytes, this.#records / this.#limits.partitionRecords)
  }

  #takeWaiting(): Queued | undefined {
    const queued = this.#waiting[this.#head]
    // `Array.shift` is linear in a long array. This lets go of taken batches at a constant cost for each.
    if (queued !== undefined && ++this.#head * 8 >= this.#waiting.length) {
      this.#waiting = this.#waiting.slice(this.#head)
      this.#head = 0
    }
    return queued
  }

  #free({ batch, traffic }: Queued): void {
    this.bytes -= sizeOf(batch)
    this.#records -= batch.records
    this.#isAboveMark &&= this.#fullness() > this.#limits.resumeShare
    this.#budget.free(traffic, sizeOf(batch))
    this.#wakeIfRoom()
  }
}

function sizeOf(batch: InputBatch): number {
  return batch.size + BATCH_BYTES
}

function widened(gap: Gap | undefined, batch: InputBatch): Gap {
  return { records: (gap?.records ?? 0) + batch.records, next: batch.nextOffset }
}
