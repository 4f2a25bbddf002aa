import { NotReady } from '../error.ts'
import { Wakeup } from '../operators/wakeup.ts'
import type { FeedRun } from './feed/feed-run.ts'
import type { OpenBatch } from './open-batch.ts'
import type { Clock } from './ports/clock.ts'
import type { Publisher } from './ports/output.ts'
import type { Processor } from './processor.ts'
import type { Inputs } from './read/inputs.ts'
import type { TaskState } from './task-state.ts'

/** The most records between two looks at the clock. */
const MAX_STRIDE = 64

/** How much a task may add to its batch and its cache. */
export interface Allowance {
  bytes: number
  records: number
}

export interface RunnerParts {
  clock: Clock
  state: TaskState
  batch: OpenBatch
  inputs: Inputs
  processor: Processor
  feed: FeedRun | undefined
  publisher: Publisher | undefined
  wake: () => void
  stop: (cause: unknown) => void
}

/** Spends a task's turns: first on its disk, and then on units. */
export class Runner {
  /** Whether a format is fetching what it needs for the next unit. */
  isWaiting = false
  readonly #parts: RunnerParts
  readonly #wakeup: Wakeup

  constructor(parts: RunnerParts) {
    this.#parts = parts
    this.#wakeup = new Wakeup(parts.clock, parts.wake)
  }

  /** Works until `deadline`, or until it has used its allowance. Returns whether there was anything to do. */
  step(deadline: number, { bytes, records }: Allowance): boolean {
    const { clock, state, batch, publisher, stop } = this.#parts
    let worked = false
    try {
      while (state.step()) {
        if (clock.now() >= deadline) return true
        worked = true
      }
      if (bytes <= 0) return batch.presort() || worked
      if (records <= 0 || this.isWaiting || publisher?.isFull) return worked
      return this.#process(deadline, this.usedBytes + bytes, batch.records + records) || worked
    } catch (cause) {
      // The open batch is still committed, and a unit may have begun outside `Units.attempt`, as by taking a timer.
      batch.undo()
      if (cause instanceof NotReady) this.#waitFor(cause)
      else stop(cause)
      return true
    }
  }

  close(): void {
    this.#wakeup.set(Infinity)
  }

  /** The memory that units have taken, in the open batch and the cache. */
  get usedBytes(): number {
    return this.#parts.batch.bytes + this.#parts.state.cache.bytes
  }

  #process(deadline: number, maxBytes: number, maxRecords: number): boolean {
    const { clock, batch, inputs, processor, feed } = this.#parts
    let worked = false
    processor.now = clock.now()
    // The stride starts at one, so that slow callbacks do not hold the thread for many records.
    for (let stride = 1; ; stride = Math.min(2 * stride, MAX_STRIDE, maxRecords - batch.records)) {
      let done = 0
      while (done < stride && (processor.advance() || feed?.advance())) done++
      worked ||= done > 0
      if (done < stride && !inputs.isOnBreak) break
      const now = clock.now()
      if (batch.records >= maxRecords || this.usedBytes >= maxBytes || now >= deadline) return true
      processor.now = now
    }
    if (processor.timetable) this.#wakeup.set(processor.timetable.wakeAt)
    return worked
  }

  #waitFor({ ready }: NotReady): void {
    const { stop, wake } = this.#parts
    this.isWaiting = true
    void ready.catch(stop).then(() => {
      this.isWaiting = false
      wake()
    })
  }
}
