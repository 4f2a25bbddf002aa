import type { RecordPlace, SourceRecord } from '../engine/ports/sink.ts'
import type { Trace } from './trace.ts'

/**
 * Work that an operator has for later. The task fires each item as a unit of its own, in order of time. An item
 * that is due in event time fires before the next record, and the task's time stands at its due time meanwhile.
 */
export interface Agenda<Item = unknown> {
  /** Permanent, since a dead letter names it. */
  readonly name: string
  /** `idle` is event time that also passes on quiet input. */
  readonly clock: 'event' | 'idle' | 'wall'
  /** No item is due before this. It is read between any two units, and only `refresh` may raise it. */
  readonly notBefore: number
  /** Makes `notBefore` the time of the first item, or `Infinity`. It runs between units, and writes nothing. */
  refresh(): void
  /**
   * Removes the first item from state, and runs no user code. If firing it throws, the unit is undone and this
   * is called again, for the dead letter. So it changes nothing but stores, and gives a value that state can hold.
   */
  take(): Item
  /** `trace` has the time at which the item was due, and no offset. */
  fire(item: Item, trace: Trace): void
  /**
   * For the agenda of a backlog, whose items each go on with a record. If one throws, that record is the dead letter,
   * and its replay gives the item to `Context.onReplay`. Outcomes are counted under the agenda's name.
   */
  resumes?(item: Item): Resumed
}

export interface Resumed {
  record: SourceRecord
  /** Where the dead letter is filed in its place. The task that reads there then replays it. */
  source: RecordPlace | undefined
}

/** Work that an operator has accepted and not finished, such as calls in flight. */
export interface Backlog {
  readonly name: string
  /** While it is, the task takes no record, and fires only agendas that resume records. */
  readonly isFull: boolean
  /** The time of the steps behind it does not pass this: the least `seen` of the unfinished work, or `Infinity`. */
  readonly holdsTimeAt: number
  /** Work is numbered as it is accepted, through restarts. With none unfinished, these two are equal. */
  readonly oldestTicket: number
  readonly nextTicket: number
  /** How many items wait for nothing but the task's time. Many of them count as lag, so they share commits. */
  readonly lag?: number
  /** How many promises of user code it waits for now. */
  readonly waits: number
  /** Each unit ends with one of these two. Neither may use a store. */
  keep(): void
  undo(): void
  /** The work with lower tickets is in a confirmed commit. */
  committed(nextTicket: number): void
}
