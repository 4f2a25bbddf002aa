import Queue from 'yocto-queue'
import { sortedNumbers } from '../../state/sorted-keys.ts'
import type { Call } from './call.ts'

/** The heap that a call takes beside its input. */
const CALL_BYTES = 400

/** The unfinished calls of one key. Only the first may be made. */
export interface Lane {
  first: Call
  last: Call
  length: number
}

/** The unfinished calls of one task. Each is added once its unit is kept, and removed once its result's unit is. */
export class Lanes {
  readonly partition: number
  readonly byKey = new Map<string, Lane>()
  /** Those with an outcome, which the task has yet to take. */
  readonly finished: Queue<Call> = new Queue()
  /** Those that have failed, and have waited long enough. */
  readonly retries: Queue<Call> = new Queue()
  /** The tickets below this are committed. No other call is made, so an idempotency key never names two inputs. */
  committed = 0
  bytes = 0
  /** How many lanes are at their limit. */
  fullLanes = 0
  readonly #maxPerKey: number
  readonly #all = sortedNumbers<Call>()
  /** Those that are first in their lanes, and have not been made. */
  readonly #fresh = sortedNumbers<Call>()
  /** How many calls have each `seen`. */
  readonly #seen = sortedNumbers<number>()

  constructor(partition: number, maxPerKey: number) {
    this.partition = partition
    this.#maxPerKey = maxPerKey
  }

  get size(): number {
    return this.#all.size
  }

  get oldest(): Call | undefined {
    return this.#all.get(this.#all.minKey() ?? -1)
  }

  get leastSeen(): number {
    return this.#seen.minKey() ?? Infinity
  }

  get hasFresh(): boolean {
    return (this.#fresh.minKey() ?? Infinity) < this.committed
  }

  /** The oldest goes first, so that a long lane keeps up with its input, and event time moves on. */
  takeFresh(): Call {
    const call = this.#fresh.get(this.#fresh.minKey()!)!
    this.#fresh.delete(call.ticket)
    return call
  }

  add(call: Call): void {
    this.#all.set(call.ticket, call)
    this.#count(call, 1)
    if (call.lane === null) {
      this.open(call)
      return
    }
    const lane = this.byKey.get(call.lane) ?? { first: call, last: call, length: 0 }
    if (lane.length === 0) {
      this.byKey.set(call.lane, lane)
      this.open(call)
    } else {
      lane.last.next = call
      lane.last = call
    }
    if (++lane.length === this.#maxPerKey) this.fullLanes++
  }

  /** Removes the first finished call, which lets the next of its key go. */
  remove(): void {
    const call = this.finished.dequeue()!
    this.#all.delete(call.ticket)
    this.#count(call, -1)
    if (call.lane === null) return
    const lane = this.byKey.get(call.lane)!
    if (lane.length-- === this.#maxPerKey) this.fullLanes--
    if (call.next === undefined) this.byKey.delete(call.lane)
    else {
      lane.first = call.next
      this.open(call.next)
    }
  }

  /** For a call that nothing holds back any more. */
  open(call: Call): void {
    if (call.outcome === undefined) this.#fresh.set(call.ticket, call)
    else this.finished.enqueue(call)
  }

  #count({ seen, input }: Call, change: 1 | -1): void {
    this.bytes += change * (CALL_BYTES + input.length)
    const count = (this.#seen.get(seen) ?? 0) + change
    if (count === 0) this.#seen.delete(seen)
    else this.#seen.set(seen, count)
  }
}
