import type { MillraceError } from '../../error.ts'
import type { CallInput } from './call-input.ts'

/** One unfinished record of a task. Only its input is durable. */
export class Call {
  readonly ticket: number
  readonly lane: string | null
  readonly seen: number
  readonly acceptedAt: number
  /** Encoded, so that each attempt gets a copy. */
  readonly input: Buffer
  /** The next of its lane. */
  next: Call | undefined
  /** The encoded result, or why it is a dead letter. A tombstone has its result from the start. */
  outcome: Buffer | MillraceError | undefined
  failures = 0
  /** These are moments by the count of a `Suspicion`, or 0. */
  firstBegan = 0
  firstFailed = 0
  /** When a call began that succeeded where this one fails. */
  witness = 0
  /** Its failures since then. */
  strikes = 0

  constructor(ticket: number, { lane, seen, acceptedAt }: CallInput, input: Buffer) {
    this.ticket = ticket
    this.lane = lane
    this.seen = seen
    this.acceptedAt = acceptedAt
    this.input = input
  }
}
