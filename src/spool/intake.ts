import type { Inbox, InputBatch, Log, ReadRequest, Subscription } from '../engine/ports/log.ts'
import type { Halt } from '../error.ts'

/** Two full fetches, so that one arrives while the other is written. */
const WAITING_BYTES = 8 * 1024 * 1024
/** The heap that a waiting batch takes beside its bytes. */
const BATCH_BYTES = 256

/** The memory that all of a worker's intakes share. */
export class IntakeMemory {
  readonly #refused = new Set<() => void>()
  #used = 0

  /** If there is no room, `wake` is called once there is. */
  hasRoom(wake: () => void): boolean {
    if (this.#used >= WAITING_BYTES) this.#refused.add(wake)
    return this.#used < WAITING_BYTES
  }

  count(batches: InputBatch[], sign: 1 | -1): void {
    for (const { size } of batches) this.#used += sign * (size + BATCH_BYTES)
    if (this.#used >= WAITING_BYTES) return
    const refused = [...this.#refused]
    this.#refused.clear()
    for (const wake of refused) wake()
  }
}

/** The batches of one frame, which cover the offsets up to `next`. */
export interface Part {
  batches: InputBatch[]
  bytes: number
  next: number
}

/** One partition's fetched batches, on their way to the spool. */
export class Intake implements Inbox {
  /** Everything below this offset has been dropped. */
  offset: number
  readonly #memory: IntakeMemory
  readonly #subscription: Subscription
  readonly #arrived: () => void
  readonly #wake = (): void => this.#subscription.wake()
  readonly #batches: InputBatch[] = []
  #fetched: number
  #end = Infinity
  #halt: Halt | undefined

  constructor(log: Log, request: ReadRequest, memory: IntakeMemory, arrived: () => void) {
    this.offset = this.#fetched = request.offset
    this.#memory = memory
    this.#arrived = arrived
    this.#subscription = log.read(request, this)
  }

  get isCaughtUp(): boolean {
    return this.offset >= this.#end
  }

  /** The next batches, up to `maxBytes` unless one alone is larger. After the last, it throws the log's halt. */
  peek(maxBytes: number): Part | undefined {
    if (this.offset === this.#fetched) {
      if (this.#halt) throw this.#halt
      return undefined
    }
    let bytes = 0
    let count = 0
    for (const { size } of this.#batches) {
      if (count > 0 && bytes + size > maxBytes) break
      bytes += size
      count++
    }
    const batches = this.#batches.slice(0, count)
    return { batches, bytes, next: count < this.#batches.length ? batches.at(-1)!.nextOffset : this.#fetched }
  }

  drop({ batches, next }: Pick<Part, 'batches' | 'next'>): void {
    this.offset = next
    const dropped = this.#batches.splice(0, batches.length)
    for (const batch of dropped) batch.release()
    this.#memory.count(dropped, -1)
  }

  hasRoom(): boolean {
    return this.#memory.hasRoom(this.#wake)
  }

  push(batches: InputBatch[], next: number, end: number): void {
    for (const batch of batches) this.#batches.push(batch)
    this.#memory.count(batches, 1)
    this.#fetched = next
    this.#end = end
    this.#arrived()
  }

  fail(halt: Halt): void {
    this.#halt = halt
    this.#arrived()
  }

  /** What has been fetched can still be taken. */
  stopFetching(): void {
    this.#subscription.close()
  }

  close(): void {
    this.stopFetching()
    this.drop({ batches: this.#batches, next: this.#fetched })
  }
}
